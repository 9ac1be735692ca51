// PyTorch's TunableOp files, with lines such as GemmTunableOp_Half_TN,tn_64_32_16_ld_16_16_64.
#include <algorithm>

#include "replay/fields.hpp"
#include "replay/product.hpp"
#include "replay/readers.hpp"
#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

/// Takes a type off the front of the parts of a name.
DataType take_type(std::vector<std::string_view>& parts) {
  using enum DataType;
  if (!parts.empty() && parts.front() == "Float8") parts.erase(parts.begin());
  if (parts.empty()) throw Error("a type is missing");
  const std::string_view name = parts.front();
  parts.erase(parts.begin());
  return look_up<DataType>("type", name,
                           {{"float", f32},
                            {"Float", f32},
                            {"tf32", tf32},
                            {"double", f64},
                            {"Half", f16},
                            {"BFloat16", bf16},
                            {"e4m3fn", e4m3},
                            {"e5m2", e5m2},
                            {"e4m3fnuz", e4m3fnuz},
                            {"e5m2fnuz", e5m2fnuz}});
}

}  // namespace

void read_tunable_op(std::string_view line, Reading& reading) {
  constexpr std::string_view mark = "TunableOp_";
  const std::size_t end = line.find(mark);
  if (end == line.npos || line.find(' ') < end) return;
  // It may have been through grep or a spreadsheet.
  std::string text(line.substr(line.rfind(':', end) + 1));
  std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '"' || c == ';'; }, ',');
  std::vector<std::string_view> columns = split(text, ',');
  std::erase(columns, "");
  std::vector<std::string_view> types = split(columns[0], '_');
  const std::string_view operation = types[0];
  types.erase(types.begin());
  const bool scaled = look_up<bool>("operation", operation,
                                    {{"GemmTunableOp", false},
                                     {"GemmAndBiasTunableOp", false},
                                     {"GemmStridedBatchedTunableOp", false},
                                     {"ScaledGemmTunableOp", true}});
  const std::vector<std::string_view> parts = split(columns.size() > 1 ? columns[1] : "", '_');
  if (parts.size() < 4 || parts[0].size() != 2) throw Error("the second column has no sizes");
  const auto after = [&](std::string_view key, std::ptrdiff_t distance = 1) {
    const auto place = std::ranges::find(parts, key);
    if (place != parts.end() && parts.end() - place <= distance)
      throw Error("the line is cut short");
    return place == parts.end() ? std::nullopt : std::optional(place[distance]);
  };
  const auto matrix = [&](DataType type, std::string_view flag, int index) {
    const std::optional pitch = after("ld", index);
    return Matrix{type, !is_transposed(flag),
                  pitch ? std::optional(parse_count(*pitch)) : std::nullopt};
  };
  Product product{parse_count(parts[1]), parse_count(parts[2]), parse_count(parts[3]),
                  parse_count(after("B").value_or("1"))};
  const DataType type = take_type(types);
  product.a = matrix(type, parts[0].substr(0, 1), 1);
  product.b = matrix(scaled ? take_type(types) : type, parts[0].substr(1), 2);
  product.d = matrix(scaled ? take_type(types) : type, "n", 3);
  if (after("rw") == "1") product.a.scaling = product.b.scaling = Scaling::vector;
  if (operation == "GemmAndBiasTunableOp") product.bias = product_type(type);
  if (std::vector bias{after("bias").value_or("None")}; bias[0] != "None")
    product.bias = take_type(bias);
  add_product(product, reading);
}

}  // namespace heddle::profiler::replay

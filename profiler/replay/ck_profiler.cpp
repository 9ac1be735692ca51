// ckProfiler's arguments are numbers in a fixed order, and its matrices are row-major.
#include <algorithm>
#include <array>

#include "replay/fields.hpp"
#include "replay/product.hpp"
#include "replay/readers.hpp"
#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

using Words = std::span<const std::string>;
using Types = std::array<DataType, 3>;  // of A, B and C

Types types_of(std::string_view operation, std::string_view code, const Reading& reading) {
  using enum DataType;
  const DataType fp8 = reading.amd_fp8(e4m3);
  if (operation == "gemm" && code == "4") return {fp8, fp8, fp8};
  if (operation == "gemm_universal" && code == "7") return {fp8, fp8, bf16};
  if (operation == "grouped_conv_fwd" && code == "8") return {tf32, tf32, f32};
  const std::string kind = fmt::format("{} type", operation);
  if (operation == "grouped_conv_bwd_weight") {
    return look_up<Types>(kind, code,
                          {{"0", {f32, f32, f32}},
                           {"1", {f16, f16, f16}},
                           {"2", {bf16, bf16, f32}},
                           {"5", {bf16, bf16, bf16}},
                           {"6", {tf32, tf32, f32}}});
  }
  if (operation == "grouped_conv_bwd_data" && code == "3") throw Error("this type is not served");
  const auto type = look_up<DataType>(kind, code, {{"0", f32}, {"1", f16}, {"2", bf16}, {"3", i8}});
  return {type, type, type};
}

void require_count(Words words, std::size_t least, std::size_t or_else) {
  if (words.size() - 1 != least && words.size() - 1 != or_else)
    throw Error(fmt::format("{} has {} arguments here, but takes {}{}", words[0], words.size() - 1,
                            least, least == or_else ? "" : fmt::format(" or {}", or_else)));
}

/// A negative one means packed.
std::optional<i64> stride_of(std::string_view word) {
  if (word.starts_with('-') && parse_count(word.substr(1)) > 0) return std::nullopt;
  return parse_count(word);
}

void read_gemm(Words words, Reading& reading) {
  const bool batched = words[0] == "batched_gemm", universal = words[0] == "gemm_universal";
  const auto [least, most] =
      look_up<std::pair<std::size_t, std::size_t>>("operation", words[0],
                                                   {{"gemm", {12, 14}},
                                                    {"gemm_splitk", {13, 13}},
                                                    {"gemm_universal", {13, 16}},
                                                    {"batched_gemm", {16, 16}}});
  require_count(words, least, most);
  const auto [a, b, c] = types_of(words[0], words[1], reading);
  const auto layout = look_up<int>("layout", words[2], {{"0", 0}, {"1", 1}, {"2", 2}, {"3", 3}});
  Product product{.m = parse_count(words[7]),
                  .n = parse_count(words[8]),
                  .k = parse_count(words[9]),
                  .a = {a, layout / 2 == 1, stride_of(words[10])},
                  .b = {b, layout % 2 == 1, stride_of(words[11])},
                  .d = {c, false, stride_of(words[12])}};
  if (batched) {
    product.a.batch_stride = stride_of(words[13]);
    product.b.batch_stride = stride_of(words[14]);
    product.d.batch_stride = stride_of(words[15]);
    product.batch = parse_count(words[16]);
  }
  if (universal && product.m % 8 == 0 && product.n % 8 != 0)
    reading.notes.insert("gemm_universal would exchange M and N here; they are run as written");
  add_product(product, reading);
}

enum class ConvLayout { gnchw, gnhwc, nhwgc, ngchw_with_gkyxc, ngchw };

ConvLayout layout_of(ConvPass pass, std::string_view code) {
  // Backward-weight alone has the first.
  const int index = parse_size(code), first = pass == ConvPass::backward_weight ? 0 : 1;
  if (index > static_cast<int>(ConvLayout::ngchw) - first)
    throw Error(fmt::format("replay has no counterpart of the layout '{}'", code));
  return static_cast<ConvLayout>(first + index);
}

template <ConvPass pass>
void read_conv(Words words, Reading& reading) {
  // The number of arguments tells the rank, and whether there is one more: an index type after the
  // layout of the forward pass, or the others' split of K at the end.
  const std::size_t count = words.size() - 1, rank = count < 17 ? 0 : (count - 11) / 6,
                    first = pass == ConvPass::forward ? count - 6 * rank - 3 : 8;
  if (rank < 1 || rank > 3 || count > 12 + 6 * rank ||
      parse_size(words[first - 1]) != static_cast<int>(rank))
    throw Error(fmt::format("{} has {} arguments here, but takes 11 or 12, and 6 for each axis",
                            words[0], count));
  std::vector<int> sizes;
  for (const std::string& word : words.subspan(first, 4 + 6 * rank))
    sizes.push_back(parse_size(word));
  const auto axes = [&](std::size_t index) {
    const auto values = std::span(sizes).subspan(4 + index * rank, rank);
    return std::vector(values.begin(), values.end());
  };
  const int groups = sizes[0];
  const auto total = [&](i64 of_group) { return parse_size(std::to_string(groups * of_group)); };
  const Types types = types_of(words[0], words[1], reading);
  ConvRequest request{.input = axes(1),
                      .filter = axes(0),
                      .pad = axes(4),
                      .pad_after = axes(5),
                      .stride = axes(2),
                      .dilation = axes(3),
                      .pass = pass,
                      .dtype = types[0],
                      .out_dtype = types[2]};
  using enum ConvLayout;
  const ConvLayout layout = layout_of(pass, words[2]);
  request.layout = layout == gnhwc || layout == nhwgc ? "nhwc" : "nchw";
  if (layout <= gnhwc && groups > 1) throw Error("this layout has the groups outermost");
  if (layout == ngchw_with_gkyxc && sizes[3] > 1 && std::ranges::max(request.filter) > 1)
    throw Error("this layout has channels last in the filter alone");
  request.input.insert(request.input.begin(), {sizes[1], total(sizes[3])});
  request.filter.insert(request.filter.begin(), total(sizes[2]));
  request.options.groups = groups;
  reading.add(request);
}

}  // namespace

void read_ck_profiler(const Invocation& call, Reading& reading) {
  const auto read = look_up<void (*)(Words, Reading&)>(
      "operation", call.words[0],
      {{"gemm", read_gemm},
       {"gemm_universal", read_gemm},
       {"gemm_splitk", read_gemm},
       {"batched_gemm", read_gemm},
       {"grouped_conv_fwd", read_conv<ConvPass::forward>},
       {"grouped_conv_bwd_data", read_conv<ConvPass::backward_data>},
       {"grouped_conv_bwd_weight", read_conv<ConvPass::backward_weight>}});
  std::vector<std::string> words;
  for (std::size_t i = 0; i < call.words.size(); ++i) {
    const std::string& word = call.words[i];
    if (word == "--instance") {
      ++i;
    } else if (word != "--list-instances" && word != "--raw-invocation") {
      words.push_back(word);
    }
  }
  read(words, reading);
}

}  // namespace heddle::profiler::replay

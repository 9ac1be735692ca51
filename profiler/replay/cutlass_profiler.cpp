// cutlass_profiler's options take lists and ranges, and a line means all their combinations.
#include <algorithm>
#include <cctype>

#include "replay/fields.hpp"
#include "replay/product.hpp"
#include "replay/readers.hpp"
#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

constexpr std::size_t most_combinations = 10'000;

constexpr std::string_view options_of_no_problem =
    "--kernels* --ignore-kernels* --providers --op_class --opcode-class --cta_* --threadblock-* "
    "--cluster* --warps_* --warp-count* --inst_* --instruction-* --stages --raster* --swizzle* "
    "--min_cc --max_cc --split_k_* --split-k-* --warmup-* --profiling-* --min-iterations "
    "--verification-* --output --junit-output --append --tags --verbose --report-not-run "
    "--sort-results* --device --devices --dist --seed --initialization* --workspace-count "
    "--llc-capacity --sleep-duration --save-workspace --epsilon --nonzero-floor --use_pdl "
    "--use-pdl --use-cuda-graphs --enable-* --iterator_algorithm --eq_gemm_provider --mode";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

const Table<DataType> types = {
    {"f16", DataType::f16},   {"bf16", DataType::bf16},  {"tf32", DataType::tf32},
    {"f32", DataType::f32},   {"f64", DataType::f64},    {"s8", DataType::i8},
    {"u8", DataType::u8},     {"u4", DataType::u4},      {"s32", DataType::i32},
    {"e4m3", DataType::e4m3}, {"fe4m3", DataType::e4m3}, {"e5m2", DataType::e5m2},
    {"fe5m2", DataType::e5m2}};

/// What a line leaves out means "any", so it comes from a kernel's name or is heddle's default.
struct Defaults {
  DataType type = DataType::f16;
  std::string layouts = "tn";
  std::string pass = "fprop";
  bool is_conv = false;

  explicit Defaults(std::string kernels) {
    for (const char* name : {"fprop", "dgrad", "wgrad"}) {
      if (kernels.find(name) == kernels.npos) continue;
      pass = name;
      is_conv = true;
    }
    std::ranges::replace_if(kernels, [](char c) { return c == '*' || c == ','; }, '_');
    std::vector<std::string_view> parts = split(kernels, '_');
    std::ranges::reverse(parts);
    for (const std::string_view part : parts) {
      // As in sgemm, sfprop and d884gemm. In s1688gemm the letter is the type of the sums.
      if (part == "sgemm" || part == "s" + pass) type = DataType::f32;
      if (part.starts_with('d') && part.ends_with("gemm")) type = DataType::f64;
      for (const auto& [name, known] : types) type = part == name && name != "s32" ? known : type;
      if (part.size() >= 2 && part.size() <= 3 && part.find_first_not_of("nt") == part.npos)
        layouts = part;
    }
    layouts.resize(3, 'n');
  }
};

struct Operand {
  DataType type;
  std::string layout;
};

/// Of `type[:layout]`. `is_guess` is set if either comes from `otherwise`.
Operand operand_of(std::string_view text, const Operand& otherwise, bool& is_guess) {
  const std::string lower = lower_case(text);
  std::vector<std::string_view> parts = split(lower, ':');
  if (parts.size() > 2) throw Error(fmt::format("'{}' is not a type and a layout", text));
  parts.resize(2, "*");
  is_guess |= parts[0] == "*" || parts[1] == "*";
  return {parts[0] == "*" ? otherwise.type : look_up("type", parts[0], types),
          parts[1] == "*" ? otherwise.layout : std::string(parts[1])};
}

Matrix matrix_of(const Operand& operand) {
  return {
      operand.type,
      look_up<bool>("layout", operand.layout,
                    {{"row", false}, {"t", false}, {"column", true}, {"col", true}, {"n", true}})};
}

DataType sums_of(Fields& fields) {
  return look_up("type", fields.text("--accum --accumulator-type", "f32"), types);
}

void read_gemm(Fields& fields, const Defaults& defaults, bool& is_guess, Reading& reading) {
  const auto layout = [&](int index) { return defaults.layouts.substr(index, 1); };
  look_up<bool>("gemm_kind", fields.text("--gemm_kind", "gemm"),
                {{"gemm", true}, {"universal", true}});
  fields.ignore("--runtime_input_datatype_*");
  const Operand a = operand_of(fields.text("--A", "*"), {defaults.type, layout(0)}, is_guess);
  const Operand b = operand_of(fields.text("--B", "*"), {a.type, layout(1)}, is_guess);
  std::string of_c(fields.text("--C", "*"));
  const bool has_c = !of_c.starts_with("void");
  if (!has_c) of_c.replace(0, 4, "*");
  const Operand d =
      operand_of(fields.text("--D", of_c), {product_type(a.type), layout(2)}, is_guess);
  bool follows_d = false;
  Product product{.m = fields.count("--m --problem-size::m").value_or(1024),
                  .n = fields.count("--n --problem-size::n").value_or(1024),
                  .k = fields.count("--k --problem-size::k").value_or(1024),
                  .batch = fields.count("--batch_count --batch-count").value_or(1),
                  .a = matrix_of(a),
                  .b = matrix_of(b),
                  .d = matrix_of(d),
                  .c = matrix_of(operand_of(of_c, d, follows_d)),
                  .sums = sums_of(fields)};
  product.options.alpha = fields.real("--alpha --epilogue::alpha", 1);
  product.options.beta = fields.real("--beta --epilogue::beta", 0);
  if (!has_c && product.options.beta != 0) throw Error("beta is not 0, but C is void");
  fields.finish();
  add_product(product, reading);
}

void read_conv(Fields& fields, const Defaults& defaults, bool& is_guess, Reading& reading) {
  const Operand x = operand_of(fields.text("--Activation", "*"), {defaults.type, "nhwc"}, is_guess);
  const Operand w = operand_of(fields.text("--Filter", "*"), x, is_guess);
  const Operand y =
      operand_of(fields.text("--Output", "*"), {product_type(x.type), "nhwc"}, is_guess);
  if (w.type != x.type) throw Error("the activation and the filter have two types");
  if (x.layout != "nhwc" || w.layout != "nhwc" || y.layout != "nhwc")
    throw Error("of cutlass_profiler's layouts only nhwc is served");
  if (fields.text("--conv_mode", "cross") != "cross") throw Error("the filter is flipped");
  if (sums_of(fields) == DataType::f16) reading.notes.insert("the sums are run in f32");
  const std::optional pass = fields.take("--conv_kind");
  is_guess |= !pass;
  ConvRequest request{
      .input = {fields.size("--n", 1), fields.size("--c", 64), fields.size("--h", 16),
                fields.size("--w", 16)},
      .filter = {fields.size("--k", 64), fields.size("--r", 3), fields.size("--s", 3)},
      .pad = {fields.size("--pad_h", 1), fields.size("--pad_w", 1)},
      .stride = {fields.size("--stride_h", 1), fields.size("--stride_w", 1)},
      .dilation = {fields.size("--dilation_h", 1), fields.size("--dilation_w", 1)},
      .pass = look_up<ConvPass>("conv_kind", pass.value_or(defaults.pass),
                                {{"fprop", ConvPass::forward},
                                 {"dgrad", ConvPass::backward_data},
                                 {"wgrad", ConvPass::backward_weight}}),
      .dtype = x.type,
      .out_dtype = y.type};
  request.options.groups = fields.size("--g --groups", 1);
  request.options.alpha = fields.real("--alpha --epilogue::alpha", 1);
  request.options.beta = fields.real("--beta --epilogue::beta", 0);
  const Tensor result = shape_of(request).y;
  if (fields.count("--p").value_or(result.extents[2]) != result.extents[2] ||
      fields.count("--q").value_or(result.extents[3]) != result.extents[3])
    throw Error("--p and --q are not the sizes that the other options give");
  fields.finish();
  reading.add(request);
}

/// Of a list whose items may be `first:last[:step]`. Raises if there are more than `most`.
std::vector<std::string> values_of(std::string_view list, std::size_t most) {
  std::vector<std::string> values;
  const auto add = [&](std::string value) {
    if (values.size() == most)
      throw Error(fmt::format("a line has at most {} combinations", most_combinations));
    values.push_back(std::move(value));
  };
  for (const std::string_view item : split(list, ',')) {
    if (item.starts_with("rand")) throw Error("random sizes cannot be drawn again");
    const std::vector<std::string_view> range = split(item, ':');
    if (range.size() == 1 || std::isdigit(static_cast<unsigned char>(item[0])) == 0) {
      add(std::string(item));
      continue;
    }
    const i64 first = parse_count(range[0]), last = parse_count(range[1]),
              step = range.size() > 2 ? parse_count(range[2]) : 1;
    if (range.size() > 3 || step == 0 || last < first)
      throw Error(fmt::format("'{}' is not a range such as 256:512:128", item));
    for (i64 value = first; value <= last; value += step) add(std::to_string(value));
  }
  return values;
}

}  // namespace

void read_cutlass_profiler(const Invocation& call, Reading& reading) {
  Fields fields(call.words);
  const Defaults defaults(lower_case(fields.text("--kernels", "")));
  const bool is_conv = look_up<bool>(
      "operation", lower_case(fields.text("--operation", defaults.is_conv ? "conv2d" : "gemm")),
      {{"gemm", false}, {"conv2d", true}});
  fields.ignore(options_of_no_problem);
  std::erase_if(fields.all, std::mem_fn(&Fields::Field::taken));

  std::vector<std::vector<std::string>> lists;
  std::size_t combinations = 1;
  for (const Fields::Field& field : fields.all)
    combinations *=
        lists.emplace_back(values_of(field.value, most_combinations / combinations)).size();
  bool is_guess = false;
  for (std::size_t index = 0; index < combinations; ++index) {
    for (std::size_t i = lists.size(), rest = index; i-- > 0; rest /= lists[i].size())
      fields.all[i].value = lists[i][rest % lists[i].size()];
    (is_conv ? read_conv : read_gemm)(fields, defaults, is_guess, reading);
  }
  if (is_guess)
    reading.notes.insert("types, layouts or the pass are left open, so one of each is chosen");
}

}  // namespace heddle::profiler::replay

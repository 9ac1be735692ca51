// The trace lines of cuBLASLt and hipBLASLt: key=value pairs, whose values may be lists in
// brackets.
#include "replay/fields.hpp"
#include "replay/product.hpp"
#include "replay/readers.hpp"
#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

constexpr std::string_view trace_mark = "][Trace][";

Fields pairs_in(std::string_view text) {
  Fields fields;
  for (std::size_t equals = text.find('='); equals != text.npos; equals = text.find('=')) {
    const std::size_t space = text.rfind(' ', equals), begin = space == text.npos ? 0 : space + 1;
    const std::string_view name = text.substr(begin, equals - begin);
    text.remove_prefix(equals + 1);
    const bool is_list = text.starts_with('[');
    const std::size_t end = text.find(is_list ? ']' : ' ');
    if (is_list && end == text.npos) throw Error("the line is cut short");
    fields.all.push_back({name, is_list ? text.substr(1, end - 1) : text.substr(0, end)});
    text.remove_prefix(end == text.npos ? text.size() : end + 1);
  }
  return fields;
}

std::string_view required(Fields& fields, std::string_view name) {
  const std::optional value = fields.take(name);
  if (!value) throw Error(fmt::format("the line is cut short: it has no {}", name));
  return *value;
}

DataType type_of(std::string_view name) {
  using enum DataType;
  return look_up<DataType>("type", name,
                           {{"R_16F", f16},
                            {"R_16BF", bf16},
                            {"R_32F", f32},
                            {"R_64F", f64},
                            {"R_8I", i8},
                            {"R_8U", u8},
                            {"R_32I", i32},
                            {"R_8F_E4M3", e4m3},
                            {"R_8F_E5M2", e5m2},
                            {"R_8F_E4M3_FNUZ", e4m3fnuz},
                            {"R_8F_E5M2_FNUZ", e5m2fnuz}});
}

void note_unknown(const Fields& fields, Reading& reading) {
  for (const Fields::Field& field : fields.all) {
    if (!field.taken) reading.notes.insert(fmt::format("{} is unknown, and left out", field.name));
  }
}

/// As it is multiplied.
struct Descriptor {
  Matrix matrix;
  i64 rows, columns, batch;
};

Descriptor descriptor_of(std::string_view text, std::string_view operation, Reading& reading) {
  Fields fields = pairs_in(text);
  const bool by_columns = look_up<bool>("order", fields.text("order", "ORDER_COL"),
                                        {{"ORDER_COL", true}, {"ORDER_ROW", false}});
  const bool transposed =
      look_up<bool>("transpose", operation, {{"OP_N", false}, {"OP_T", true}, {"OP_C", true}});
  Descriptor result{{type_of(required(fields, "type")), by_columns != transposed,
                     parse_count(required(fields, "ld")),
                     fields.count("stridedBatchOffset batch_stride").value_or(0)},
                    parse_count(required(fields, "rows")),
                    parse_count(required(fields, "cols")),
                    fields.count("batchCount batch_count").value_or(1)};
  if (transposed) std::swap(result.rows, result.columns);
  if (fields.is_on("batchMode")) {
    result.matrix.batch_stride.reset();
    reading.notes.insert("a batch of pointers is run as a packed one");
  }
  note_unknown(fields, reading);
  return result;
}

Scaling scaling_of(std::string_view mode) {
  using enum Scaling;
  for (const std::string_view prefix : {"MATMUL_", "MATRIX_", "SCALE_"})
    mode.remove_prefix(mode.starts_with(prefix) ? prefix.size() : 0);
  return look_up<Scaling>("scale mode", mode,
                          {{"SCALAR_32F", scalar},
                           {"OUTER_VEC_32F", vector},
                           {"VEC128_32F", blocks_1x128},
                           {"BLK128x128_32F", blocks_128x128}});
}

void read_epilogue(Fields& compute, Product& product) {
  using enum Activation;
  const auto [activation, has_bias] =
      look_up<std::pair<Activation, bool>>("epilogue", compute.text("epilogue", "EPILOGUE_DEFAULT"),
                                           {{"EPILOGUE_DEFAULT", {none, false}},
                                            {"EPILOGUE_BIAS", {none, true}},
                                            {"EPILOGUE_RELU", {relu, false}},
                                            {"EPILOGUE_RELU_BIAS", {relu, true}},
                                            {"EPILOGUE_GELU", {gelu_tanh, false}},
                                            {"EPILOGUE_GELU_BIAS", {gelu_tanh, true}}});
  product.options.activation = activation;
  const std::optional bias_type = compute.take("biasDataType biasType");
  if (has_bias) product.bias = bias_type ? type_of(*bias_type) : product.d.type;
  product.a.scaling = scaling_of(compute.text("aScaleMode", "SCALAR_32F"));
  product.b.scaling = scaling_of(compute.text("bScaleMode", "SCALAR_32F"));
  if (compute.text("pointerMode", "").find("VECTOR") != std::string_view::npos)
    throw Error("alpha is a vector");
  compute.refuse("amaxDPointer biasBatchStride dOutScalePointer transc fillMode");
}

void read_sums(Fields& compute, Product& product) {
  std::string_view sums = required(compute, "computeType");
  if (sums.ends_with("_PEDANTIC")) sums = sums.substr(0, sums.rfind('_'));
  // These allow f32 inputs to be rounded, and mean nothing for others.
  if (product.a.type != DataType::f32) sums = sums.substr(0, sums.find("_FAST_"));
  product.sums = look_up<DataType>("compute type", sums,
                                   {{"COMPUTE_16F", DataType::f16},
                                    {"COMPUTE_32F", DataType::f32},
                                    {"COMPUTE_32F_FAST_TF32", DataType::tf32},
                                    {"COMPUTE_32XF", DataType::tf32},
                                    {"COMPUTE_64F", DataType::f64},
                                    {"COMPUTE_32I", DataType::i32}});
  product.options.fast_fp8_sums = compute.is_on("fastAccumulationFlag");
}

}  // namespace

bool is_lt_trace(std::string_view line) {
  // Other levels repeat the call, and other functions run nothing.
  const std::size_t begin = line.find(trace_mark);
  if (begin == line.npos) return false;
  line.remove_prefix(begin + trace_mark.size());
  const std::string_view function = line.substr(0, line.find(']'));
  return function == "rocblaslt_matmul" ||
         (function.starts_with("cublasLt") && function.ends_with("Matmul"));
}

void read_lt_log(std::string_view line, Reading& reading) {
  if (!is_lt_trace(line)) return;
  Fields fields = pairs_in(line.substr(line.find(trace_mark)));
  Fields compute = pairs_in(required(fields, "computeDesc"));
  const auto read = [&](const char* name, std::string_view operation = "OP_N") {
    return descriptor_of(required(fields, name), operation, reading);
  };
  const Descriptor a = read("Adesc", compute.text("transa transA", "OP_N")),
                   b = read("Bdesc", compute.text("transb transB", "OP_N")), d = read("Ddesc");
  if (a.rows != d.rows || b.columns != d.columns || a.columns != b.rows)
    throw Error("the sizes of A, B and D disagree");
  Product product{d.rows, d.columns, a.columns, d.batch, a.matrix, b.matrix, d.matrix};
  product.options.alpha = fields.real("alpha", 1);
  if (required(fields, "beta") == "?") {
    reading.notes.insert("beta is not in the log, and is run as 0");
  } else {
    product.options.beta = fields.real("beta", 0);
  }
  if (product.options.beta != 0) product.c = read("Cdesc").matrix;
  read_sums(compute, product);
  read_epilogue(compute, product);
  compute.ignore(
      "scaleType biasPointer aScalePointer bScalePointer cScalePointer dScalePointer "
      "smCountTarget");
  note_unknown(compute, reading);
  add_product(product, reading);
}

}  // namespace heddle::profiler::replay

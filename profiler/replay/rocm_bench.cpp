// hipblaslt-bench and rocblas-bench: column-major BLAS, with like options and other defaults.
#include <algorithm>

#include "replay/fields.hpp"
#include "replay/product.hpp"
#include "replay/readers.hpp"

namespace heddle::profiler::replay {
namespace {

constexpr std::string_view options_of_no_problem =
    "-i --iters -j --cold_iters -v --verify --initialization --device --workspace --flags --api "
    "--api_method --algo --algo_method --solution_index --requested_solution --splitk --wgm "
    "--rotating --flush* --print_kernel_info --use_gpu_timer --skip_slow_solution_ratio "
    "--log_* --function_filter --atomics_* --c_equal_d --c_noalias_d --outofplace --scale_type "
    "--HMM --use_user_args --use_ext --any_stride --user_allocated_workspace --aux_type --lde "
    "--stride_e";

DataType type_of(std::string_view name, const Reading& reading) {
  using enum DataType;
  return reading.amd_fp8(look_up<DataType>("type", name,
                                           {{"f16_r", f16},
                                            {"h", f16},
                                            {"bf16_r", bf16},
                                            {"f32_r", f32},
                                            {"s", f32},
                                            {"f64_r", f64},
                                            {"d", f64},
                                            {"i8_r", i8},
                                            {"i32_r", i32},
                                            {"f8_r", e4m3},
                                            {"bf8_r", e5m2},
                                            {"f8_fnuz_r", e4m3fnuz},
                                            {"bf8_fnuz_r", e5m2fnuz}}));
}

struct Dialect {
  std::string_view precision;
  std::string_view sums;
  i64 pitch;
  std::optional<i64> batch_stride;  ///< packed if there is none
  /// The matrices whose batch stride the tool raises to their size, unless told --any_stride.
  std::string_view raised;
};

Product read_product(Fields& fields, const Dialect& dialect, Reading& reading) {
  Product product{.m = fields.count("-m --sizem").value_or(128),
                  .n = fields.count("-n --sizen").value_or(128),
                  .k = fields.count("-k --sizek").value_or(128),
                  .batch = fields.count("--batch_count").value_or(1)};
  const std::string_view precision = fields.text("-r --precision", dialect.precision);
  const auto matrix = [&](char name, bool transposed, i64 rows, i64 columns) {
    Matrix result{type_of(fields.text(fmt::format("--{}_type", name), precision), reading),
                  !transposed};
    const auto [length, lines] = result.length_and_lines(rows, columns);
    const i64 pitch =
        std::max(length, fields.count(fmt::format("--ld{}", name)).value_or(dialect.pitch));
    const std::optional given = fields.count(fmt::format("--stride_{}", name));
    const std::optional stride = given ? given : dialect.batch_stride;
    // A logged 0 is a shared operand, whatever the tool would make of it.
    const bool raised = dialect.raised.find(name) != dialect.raised.npos &&
                        !fields.is_on("--any_stride") && (given != 0 || name > 'b');
    result.pitch = pitch;
    if (!raised || static_cast<double>(stride.value_or(0)) >
                       static_cast<double>(pitch) * static_cast<double>(lines))
      result.batch_stride = stride;
    return result;
  };
  const auto transposed = [&](const char* names) { return is_transposed(fields.text(names, "N")); };
  product.a = matrix('a', transposed("--transA --transposeA"), product.m, product.k);
  product.b = matrix('b', transposed("--transB --transposeB"), product.k, product.n);
  product.c = matrix('c', false, product.m, product.n);
  product.d = matrix('d', false, product.m, product.n);
  product.options.alpha = fields.real("--alpha", 1);
  product.options.beta = fields.real("--beta", 0);
  const std::string_view sums = fields.text("--compute_type", dialect.sums);
  product.sums = sums == "xf32_r" || sums == "x" ? DataType::tf32 : type_of(sums, reading);
  fields.refuse("--alphai --betai");
  fields.ignore(options_of_no_problem);
  return product;
}

Scaling scaling_of(std::string_view mode) {
  using enum Scaling;
  return look_up<Scaling>(
      "scale mode", mode,
      {{"", scalar}, {"0", scalar}, {"1", scalar}, {"s", scalar}, {"2", vector}, {"v", vector}});
}

}  // namespace

void read_hipblaslt_bench(const Invocation& call, Reading& reading) {
  Fields fields(call.words);
  fields.refuse(
      "--grouped_gemm --use_e --gradient --scaleAlpha_vector --amaxScaleA --amaxScaleB "
      "--amaxD --swizzleA --swizzleB --batch_mode");
  look_up<bool>("function", fields.text("-f --function", "matmul"), {{"matmul", true}});
  Product product = read_product(fields, {"f16_r", "f32_r", 0, std::nullopt, "abcd"}, reading);
  product.a.scaling = scaling_of(fields.text("--scaleA", "0"));
  product.b.scaling = scaling_of(fields.text("--scaleB", "0"));
  const std::string_view bias_type = fields.text("--bias_type", "default");
  if (fields.is_on("--bias_vector"))
    product.bias = bias_type == "default" ? product.d.type : type_of(bias_type, reading);
  using enum Activation;
  product.options.activation =
      look_up<Activation>("activation", fields.text("--activation_type", "none"),
                          {{"none", none}, {"relu", relu}, {"gelu", gelu_tanh}, {"swish", silu}});
  fields.ignore("--scaleC --scaleD --bias_source --activation_arg*");
  fields.finish();
  add_product(product, reading);
}

void read_rocblas_bench(const Invocation& call, Reading& reading) {
  Fields fields(call.words);
  std::string_view function = fields.text("-f --function", "");
  const bool extended = function.ends_with("_ex");
  if (extended) function.remove_suffix(3);
  const bool strided =
      look_up<bool>("function", function,
                    {{"gemm", false}, {"gemm_batched", false}, {"gemm_strided_batched", true}});
  const std::string_view sums = fields.text("-r --precision", "f32_r");
  Product product = read_product(fields, {"f32_r", sums, 128, 16384, "cd"}, reading);
  if (!extended) product.d = product.c.value_or(product.d);
  if (!extended) product.sums = product.a.type;
  if (function == "gemm") product.batch = 1;
  if (function == "gemm_batched")
    reading.notes.insert("a batch of pointers is run as a packed one");
  if (!strided) {
    product.a.batch_stride = product.b.batch_stride = product.d.batch_stride = std::nullopt;
    if (product.c) product.c->batch_stride.reset();
  }
  if (fields.is_on("--math_mode") && product.a.type == DataType::f32) product.sums = DataType::tf32;
  fields.finish();
  add_product(product, reading);
}

}  // namespace heddle::profiler::replay

#include "replay/product.hpp"

#include <algorithm>
#include <utility>

#include "replay/fields.hpp"
#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

/// Leaves out a pitch and a batch stride that are the packed ones, or that nothing steps by.
void simplify(Matrix& matrix, i64 rows, i64 columns, i64 batch) {
  const auto [length, lines] = matrix.length_and_lines(rows, columns);
  if (lines <= 1 && (batch <= 1 || matrix.batch_stride)) matrix.pitch.reset();
  if (matrix.pitch == length) matrix.pitch.reset();
  const double packed =
      static_cast<double>(lines) * static_cast<double>(matrix.pitch.value_or(length));
  if (batch <= 1 || static_cast<double>(matrix.batch_stride.value_or(-1)) == packed)
    matrix.batch_stride.reset();
}

void check_c(Product& product) {
  if (!product.c || product.options.beta == 0) return;
  Matrix& c = *product.c;
  const Matrix& d = product.d;
  simplify(c, product.m, product.n, product.batch);
  if (c.type != d.type || c.by_columns != d.by_columns || c.pitch != d.pitch ||
      c.batch_stride != d.batch_stride)
    throw Error("beta is not 0, and C has another type or layout than D");
}

void transpose(Product& product) {
  std::swap(product.m, product.n);
  std::swap(product.a, product.b);
  for (Matrix* matrix : {&product.a, &product.b, &product.d})
    matrix->by_columns = !matrix->by_columns;
}

void set_types(const Product& product, GemmRequest& request) {
  const bool tf32 = product.sums == DataType::tf32 && product.a.type == DataType::f32;
  const auto stored = [](DataType type) { return type == DataType::tf32 ? DataType::f32 : type; };
  const DataType in = stored(product.a.type);
  request.dtype = parse_gemm_type(name_of(tf32 ? DataType::tf32 : product.a.type));
  if (stored(product.b.type) != in) request.b_dtype = product.b.type;
  request.out_dtype = stored(product.d.type);
  if (in == DataType::u4) request.zero_points = "none";
  request.options.f16_sums = product.sums == DataType::f16 && in == DataType::f16;
  if (product.sums == DataType::f64 && in != DataType::f64)
    throw Error("only f64 inputs have f64 sums");
}

void set_scales(const Product& product, GemmRequest& request) {
  const Scaling of_a = product.a.scaling, of_b = product.b.scaling;
  request.row_scale = of_a == Scaling::vector;
  request.scale = of_b == Scaling::vector;
  request.block_scales = of_a == Scaling::blocks_1x128 && of_b == Scaling::blocks_128x128;
  if (!request.block_scales && std::max(of_a, of_b) > Scaling::vector)
    throw Error("block scales are served for 1 x 128 activations with 128 x 128 weights alone");
}

}  // namespace

bool is_transposed(std::string_view flag) {
  return look_up<bool>(
      "transpose", flag,
      {{"N", false}, {"n", false}, {"T", true}, {"t", true}, {"C", true}, {"c", true}});
}

void add_product(Product product, Reading& reading) {
  simplify(product.a, product.m, product.k, product.batch);
  simplify(product.b, product.k, product.n, product.batch);
  simplify(product.d, product.m, product.n, product.batch);
  check_c(product);
  GemmRequest request{.options = product.options};
  if (product.bias) (product.d.by_columns ? request.bias : request.row_bias) = true;
  if (product.d.by_columns) transpose(product);
  set_types(product, request);
  set_scales(product, request);
  const DataType bias = bits_in(product.d.type) == 8 ? DataType::f32 : product.d.type;
  if (product.bias.value_or(bias) != bias)
    reading.notes.insert(fmt::format("the bias is run as {}", name_of(bias)));

  request.m = product.m;
  request.n = product.n;
  request.k = product.k;
  if (product.batch != 1) request.batch = product.batch;
  request.layout = {product.a.by_columns ? 't' : 'n', product.b.by_columns ? 't' : 'n'};
  request.lda = product.a.pitch;
  request.ldb = product.b.pitch;
  request.ldc = product.d.pitch;
  request.stride_a = product.a.batch_stride;
  request.stride_b = product.b.batch_stride;
  request.stride_c = product.d.batch_stride;
  reading.add(request);
}

}  // namespace heddle::profiler::replay

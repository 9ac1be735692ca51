#include "baseline/blas.hpp"

#include <bit>

namespace heddle::profiler {
namespace {

/// The tensor has one unit stride among its last two, and these extents there.
BlasMatrix matrix_of(const Tensor& tensor, std::int64_t rows, std::int64_t columns) {
  constexpr std::uint32_t fully_aligned = 256;
  const std::int64_t row_stride = tensor.strides[tensor.rank - 2];
  const std::int64_t column_stride = tensor.strides[tensor.rank - 1];
  const std::int64_t batch_stride = reference::stride_of(tensor, 2);
  if (column_stride == 1 && row_stride >= columns) {
    return {tensor.type, false, columns, rows, row_stride, batch_stride, fully_aligned};
  }
  return {tensor.type, true, rows, columns, column_stride, batch_stride, fully_aligned};
}

/// Lowers the alignment to that of the pointer, and of the batches that follow it.
void admit(BlasMatrix& matrix, const void* pointer) {
  const auto step = static_cast<std::uintptr_t>(matrix.batch_stride * size_of(matrix.type));
  matrix.alignment =
      1U << std::countr_zero(std::bit_cast<std::uintptr_t>(pointer) | step | matrix.alignment);
}

}  // namespace

BlasCall blas_call(const reference::Products& products, std::span<const reference::Product> alike) {
  const auto& [a, b, c, options] = products.problem();
  const reference::Product& first = alike.front();
  BlasCall call{matrix_of(a, first.m, first.k),
                matrix_of(b, first.k, first.n),
                matrix_of(c, first.m, first.n),
                options.grouping == Grouping::none ? static_cast<int>(products.size()) : 1,
                options.alpha,
                options.beta,
                options.bias.data,
                options.activation,
                options.tf32,
                options.fast_fp8_sums};
  for (const reference::Product& product : alike) {
    const GemmPointers pointers = shifted({a.data, b.data, c.data}, products.problem(), product);
    admit(call.a, pointers.a);
    admit(call.b, pointers.b);
    admit(call.c, pointers.c);
  }
  return call;
}

GemmPointers shifted(GemmPointers pointers, const GemmProblem& problem,
                     const reference::Product& product) {
  pointers.a =
      static_cast<const char*>(pointers.a) + product.offsets[Slot::a] * size_of(problem.a.type);
  pointers.b =
      static_cast<const char*>(pointers.b) + product.offsets[Slot::b] * size_of(problem.b.type);
  pointers.c = static_cast<char*>(pointers.c) + product.offsets[Slot::c] * size_of(problem.c.type);
  return pointers;
}

}  // namespace heddle::profiler

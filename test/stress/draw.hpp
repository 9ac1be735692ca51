// Draws the cases of each operation.
#pragma once

#include "stress/case.hpp"

namespace heddle::test {

enum class Op { gemm, conv, einsum, permute };
inline constexpr std::string_view op_names[] = {"gemm", "conv", "einsum", "permute"};

/// `form` draws types, layouts and the epilogue, which decide the kernels, and `random` the sizes,
/// strides and offsets. A GEMM's edges fall in and around those of `tile`.
Case draw_case(Op op, Random form, Random& random, TileShape tile, const TargetName& target);

}  // namespace heddle::test

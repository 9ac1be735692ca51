// The runtime einsum, with NumPy's grammar.
#pragma once

#include <string>
#include <vector>

#include "heddle/gemm.hpp"

namespace heddle {

/// out = activation(alpha * scale * the contraction + beta * out + bias) + residual. An operand or
/// an output of rank 0 is a scalar.
struct EinsumProblem {
  static constexpr int max_operands = 15;  ///< with the scale, the bias and the residual
  std::string expression;
  std::vector<Tensor> operands;  ///< of one type
  Tensor out;
  double alpha = 1;
  double beta = 0;
  Activation activation = Activation::none;
  // Of the types that a GEMM takes. The output's last label, which the first two follow, must not
  // be one that both operands of the last product have.
  Tensor scale{};     ///< a value for each position of that label, or [1]
  Tensor bias{};      ///< a value for each position
  Tensor residual{};  ///< broadcasts to the output's extents; may be the output itself
};

/// The output as the expression gives it: packed, of the default type, and with no memory.
Tensor einsum_result(std::string_view expression, std::span<const Tensor> operands);

/// In a run, the first two operands are `a` and `b`, and the output is `c`.
Plan plan_einsum(const EinsumProblem& problem, Device& device = default_device());
void einsum(const EinsumProblem& problem, Stream stream = nullptr,
            Device& device = default_device());

}  // namespace heddle

// The runtime einsum, with NumPy's grammar.
#pragma once

#include <string>
#include <vector>

#include "heddle/gemm.hpp"

namespace heddle {

/// out = activation(alpha * the contraction + beta * out). A tensor of rank 0 is a scalar here.
struct EinsumProblem {
  static constexpr int max_operands = 15;
  std::string expression;
  std::vector<Tensor> operands;  ///< of one type
  Tensor out;
  double alpha = 1;
  double beta = 0;
  Activation activation = Activation::none;
};

/// The output as the expression gives it: packed, of the default type, and with no memory.
Tensor einsum_result(std::string_view expression, std::span<const Tensor> operands);

/// In a run, the first two operands are `a` and `b`, and the output is `c`.
Plan plan_einsum(const EinsumProblem& problem, Device& device = default_device());
void einsum(const EinsumProblem& problem, Stream stream = nullptr,
            Device& device = default_device());

}  // namespace heddle

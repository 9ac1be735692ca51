// Operands that are packed once and multiplied many times: 4-bit weights and 2:4 matrices. The
// packers read tensors in host or device memory, and work on the host.
#pragma once

#include <cstdint>
#include <memory>

#include "heddle/gemm.hpp"

namespace heddle {

/// A b [k, n] of 4-bit weights. Copies share the device memory, which the last of them releases.
struct QuantisedWeights {
  std::int64_t k = 0;
  Tensor nibbles;
  Tensor group_scales;
  Tensor order;  ///< left out if k keeps its order
  std::shared_ptr<const Buffer> memory;
};

/// An a [m, k] with at most two values other than zero in each four along k.
struct SparseMatrix {
  std::int64_t k = 0;
  Tensor values;
  Tensor metadata;
  std::shared_ptr<const Buffer> memory;
};

/// The tensors of one layer, as GPTQ or AWQ stores them. w = (q - zero) * scale.
struct Checkpoint {
  Tensor qweight;  ///< i32: [k / 8, n] for GPTQ, and [k, n / 8] for AWQ
  Tensor qzeros;   ///< i32 [groups, n / 8]
  Tensor scales;   ///< f16, bf16 or f32 [groups, n]
  /// Along k, or -1 for a single group. With `g_idx` it may be left out.
  std::int64_t group_size = 0;
  Tensor g_idx{};  ///< i32 [k]: the group of each k
};

/// Nothing in a GPTQ checkpoint's tensors says which it is; its `checkpoint_format` does.
enum class GptqFormat {
  v1,  ///< "gptq": zero points are stored less one, and 15 stands for 0
  v2,  ///< "gptq_v2"
};

/// `type` is that of the activations, f16 or bf16. The scales are rounded to it.
QuantisedWeights pack_gptq(const Checkpoint& layer, GptqFormat format, DataType type,
                           Device& device = default_device());
QuantisedWeights pack_awq(const Checkpoint& layer, DataType type,
                          Device& device = default_device());

/// From f16 or bf16 [m, k]. Raises, naming the place, if it is not 2:4.
SparseMatrix compress(const Tensor& dense, Device& device = default_device());

// For `plan` and `tune`. The packed operand must outlive what is made from the problem.
GemmProblem problem_of(const Tensor& a, const QuantisedWeights& b, const Tensor& c,
                       GemmOptions options = {});
GemmProblem problem_of(const SparseMatrix& a, const Tensor& b, const Tensor& c,
                       GemmOptions options = {});

template <class A, class B>
  requires(Same<B, QuantisedWeights> || Same<A, SparseMatrix>)
void gemm(const A& a, const B& b, const Tensor& c, const GemmOptions& options = {},
          Stream stream = nullptr, Device& device = default_device()) {
  const GemmProblem problem = problem_of(a, b, c, options);
  gemm(problem.a, problem.b, problem.c, problem.options, stream, device);
}

}  // namespace heddle

// A GEMM in plain loops on host memory, whose faults the tests choose. It converts with the
// kernels' number types and finds its elements in its own way, so it checks the reference too.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "heddle/core/number.hpp"
#include "heddle/gemm.hpp"

namespace heddle::test {

using Index = std::vector<std::int64_t>;

/// The index is aligned with the tensor's last dimensions, and broadcasts.
inline char* address_of(const Tensor& tensor, const Index& index) {
  std::int64_t offset = 0;
  for (int d = 0; d < tensor.rank; ++d) {
    if (tensor.extents[d] != 1) offset += index[index.size() - tensor.rank + d] * tensor.strides[d];
  }
  return static_cast<char*>(tensor.data) + offset * size_of(tensor.type);
}

inline float load(DataType type, const void* address) {
  if (type == DataType::f16) return *static_cast<const f16*>(address);
  if (type == DataType::bf16) return *static_cast<const bf16*>(address);
  return *static_cast<const float*>(address);
}

inline void store(DataType type, void* address, float value) {
  if (type == DataType::f16) *static_cast<f16*>(address) = f16(value);
  if (type == DataType::bf16) *static_cast<bf16*>(address) = bf16(value);
  if (type == DataType::f32) *static_cast<float*>(address) = value;
}

/// Returns the sum with the term at `k` added.
using Accumulate = std::function<float(float sum, float a, float b, std::int64_t k)>;

inline float add_rounded(float sum, float a, float b, std::int64_t) { return std::fma(a, b, sum); }

inline float finish(const GemmProblem& problem, const Index& at, float sum) {
  const GemmOptions& options = problem.options;
  const auto read = [](const Tensor& tensor, const Index& index) {
    return tensor.present() ? load(tensor.type, address_of(tensor, index)) : 0;
  };
  float x = static_cast<float>(options.alpha) * sum + read(options.bias, at) +
            read(options.row_bias, {at.end()[-2]});
  if (options.beta != 0) x += static_cast<float>(options.beta) * read(problem.c, at);
  switch (options.activation) {
    case Activation::none: break;
    case Activation::relu: x = std::max(x, 0.0F); break;
    case Activation::relu6: x = std::clamp(x, 0.0F, 6.0F); break;
    case Activation::gelu: x *= (1 + std::erf(x * std::sqrt(0.5F))) / 2; break;
    case Activation::gelu_tanh: x /= 1 + std::exp(-x * (1.5957691F + 0.07135482F * x * x)); break;
    case Activation::silu: x /= 1 + std::exp(-x); break;
  }
  return x + read(options.residual, at);
}

inline void plain_gemm(const GemmProblem& problem, const Accumulate& accumulate = add_rounded) {
  const auto& [a, b, c, options] = problem;
  Index starts{0};
  for (int group = 0; group < options.group_sizes.extents[0]; ++group) {
    starts.push_back(starts.back() + static_cast<const int*>(options.group_sizes.data)[group]);
  }
  std::int64_t count = 1;
  for (int d = 0; d < c.rank; ++d) count *= c.extents[d];

  for (std::int64_t element = 0; element < count; ++element) {
    Index at(c.rank);
    for (std::int64_t d = c.rank - 1, rest = element; d >= 0; rest /= c.extents[d--]) {
      at[d] = rest % c.extents[d];
    }
    Index in_a = at;
    Index in_b = at;
    if (options.grouping == Grouping::m) {
      if (at[0] >= starts.back()) continue;
      in_b.insert(in_b.begin(), std::ranges::upper_bound(starts, at[0]) - starts.begin() - 1);
    }
    in_a.back() = in_b.end()[-2] = 0;
    const char* row = address_of(a, in_a);
    const char* column = address_of(b, in_b);
    const std::int64_t a_step = a.strides[a.rank - 1] * size_of(a.type);
    const std::int64_t b_step = b.strides[b.rank - 2] * size_of(b.type);

    const bool along_k = options.grouping == Grouping::k;
    const std::int64_t end = along_k ? starts[at[0] + 1] : a.extents[a.rank - 1];
    float sum = 0;
    for (std::int64_t k = along_k ? starts[at[0]] : 0; k < end; ++k) {
      sum = accumulate(sum, load(a.type, row + k * a_step), load(b.type, column + k * b_step), k);
    }
    store(c.type, address_of(c, at), finish(problem, at, sum));
  }
}

}  // namespace heddle::test

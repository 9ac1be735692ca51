// The memory that a plan's launches refer to. It is known only when the plan runs.
#pragma once

#include <array>
#include <cstdint>

#include "heddle/gemm.hpp"

namespace heddle::planner {

enum class Slot { a, b, c, bias, row_bias, residual, group_sizes, scale, row_scale, workspace };
inline constexpr int tensor_slots = static_cast<int>(Slot::workspace);

inline constexpr std::array<const char*, tensor_slots> slot_names = {"a",
                                                                     "b",
                                                                     "c",
                                                                     "the bias",
                                                                     "the row bias",
                                                                     "the residual",
                                                                     "the group sizes",
                                                                     "the scale",
                                                                     "the row scale"};

inline std::array<const Tensor*, tensor_slots> tensors_of(const Tensor& a, const Tensor& b,
                                                          const Tensor& c,
                                                          const GemmOptions& options) {
  return {&a,
          &b,
          &c,
          &options.bias,
          &options.row_bias,
          &options.residual,
          &options.group_sizes,
          &options.scale,
          &options.row_scale};
}
inline std::array<const Tensor*, tensor_slots> tensors_of(const GemmProblem& problem) {
  return tensors_of(problem.a, problem.b, problem.c, problem.options);
}

using SlotPointers = std::array<const void*, tensor_slots + 1>;

struct Address {
  Slot slot = Slot::workspace;
  std::int64_t offset = 0;  ///< in bytes

  const void* in(const SlotPointers& pointers) const {
    return reinterpret_cast<const void*>(
        reinterpret_cast<std::intptr_t>(pointers[static_cast<int>(slot)]) + offset);
  }
};

}  // namespace heddle::planner

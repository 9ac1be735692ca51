// The tensors of a GEMM, in one table.
#pragma once

#include <array>

#include "heddle/gemm.hpp"

/// The tensors among the options, in the order of GemmPointers, each with its name in messages.
// clang-format off
#define HEDDLE_OPTIONAL_TENSORS(X)                \
  X(bias, "the bias")                             \
  X(row_bias, "the row bias")                     \
  X(residual, "the residual")                     \
  X(group_sizes, "the group sizes")               \
  X(scale, "the scale")                           \
  X(row_scale, "the row scale")                   \
  X(a_zero_points, "a's zero points")             \
  X(b_zero_points, "b's zero points")             \
  X(a_block_scales, "a's block scales")           \
  X(b_block_scales, "b's block scales")           \
  X(a_metadata, "a's metadata")                   \
  X(b_group_scales, "b's group scales")           \
  X(b_order, "b's order")
// clang-format on

namespace heddle {

#define HEDDLE_SLOT(name, words) name,
enum class Slot { a, b, c, HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT) workspace };
#undef HEDDLE_SLOT
inline constexpr int tensor_slots = static_cast<int>(Slot::workspace);

/// One value for each tensor.
template <class T>
struct BySlot : std::array<T, tensor_slots> {
  using std::array<T, tensor_slots>::operator[];
  constexpr T& operator[](Slot slot) { return this->at(static_cast<int>(slot)); }
  constexpr const T& operator[](Slot slot) const { return this->at(static_cast<int>(slot)); }
};

#define HEDDLE_SLOT(name, words) Slot::name,
inline constexpr BySlot<Slot> all_slots{
    {Slot::a, Slot::b, Slot::c, HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)}};
#undef HEDDLE_SLOT

#define HEDDLE_SLOT(name, words) #name,
inline constexpr BySlot<const char*> slot_keys{
    {"a", "b", "c", HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)}};
#undef HEDDLE_SLOT

#define HEDDLE_SLOT(name, words) words,
inline constexpr BySlot<const char*> slot_names{
    {"a", "b", "c", HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)}};
#undef HEDDLE_SLOT

/// All four arguments are const, or none.
template <class T, class Options>
BySlot<T*> tensors_of(T& a, T& b, T& c, Options& options) {
#define HEDDLE_SLOT(name, words) &options.name,
  return {{&a, &b, &c, HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)}};
#undef HEDDLE_SLOT
}
template <class Problem>
auto tensors_of(Problem& problem) {
  return tensors_of(problem.a, problem.b, problem.c, problem.options);
}

inline BySlot<const void*> by_slot(const GemmPointers& pointers) {
#define HEDDLE_SLOT(name, words) pointers.name,
  return {{pointers.a, pointers.b, pointers.c, HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)}};
#undef HEDDLE_SLOT
}
inline GemmPointers pointers_from(const BySlot<void*>& data) {
#define HEDDLE_SLOT(name, words) .name = data[Slot::name],
  return {.a = data[Slot::a],
          .b = data[Slot::b],
          .c = data[Slot::c],
          HEDDLE_OPTIONAL_TENSORS(HEDDLE_SLOT)};
#undef HEDDLE_SLOT
}
inline GemmPointers pointers_of(const Tensor& a, const Tensor& b, const Tensor& c,
                                const GemmOptions& options) {
  BySlot<void*> data{};
  const auto tensors = tensors_of(a, b, c, options);
  for (const Slot slot : all_slots) data[slot] = tensors[slot]->data;
  return pointers_from(data);
}

}  // namespace heddle

#undef HEDDLE_OPTIONAL_TENSORS

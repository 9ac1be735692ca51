// Tensors as the runtime sees them: a pointer, a type, extents and strides.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "heddle/core/number_kind.hpp"

namespace heddle {

using DataType = Number;

/// The type of a product unless another is asked for: i32 for integers, bf16 for fp8, or the
/// inputs' own.
inline DataType product_type(DataType input) {
  return is_integer(input) ? DataType::i32 : is_fp8(input) ? DataType::bf16 : input;
}

/// In bytes, rounded up.
inline int size_of(DataType type) { return bytes_of(type); }
std::string_view name_of(DataType type);
DataType parse_data_type(std::string_view name);

/// Refers to memory that the caller owns. Strides count elements, and may be negative or zero.
/// Those of u4 are even, but for a 1 in one of the last two dimensions.
struct Tensor {
  static constexpr int max_rank = 16;

  void* data = nullptr;
  DataType type = DataType::f32;
  int rank = 0;  ///< 0 for an optional tensor that is left out
  std::array<std::int64_t, max_rank> extents{};
  std::array<std::int64_t, max_rank> strides{};

  Tensor() = default;
  /// Without strides, the tensor is packed in row-major order.
  Tensor(const void* data, DataType type, std::span<const std::int64_t> extents,
         std::span<const std::int64_t> strides = {});
  Tensor(const void* data, DataType type, std::initializer_list<std::int64_t> extents,
         std::initializer_list<std::int64_t> strides = {});

  /// The same memory with the last two dimensions exchanged.
  Tensor transposed() const;
  bool present() const { return rank > 0; }
};

/// As in "f16 [4, 8]".
std::string to_string(const Tensor& tensor);

}  // namespace heddle

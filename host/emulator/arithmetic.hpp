// The arithmetic of the matrix instructions.
#pragma once

#include <cstddef>
#include <cstring>

#include "heddle/arch/emulated/interface.hpp"
#include "heddle/core/number.hpp"

namespace heddle::emulator {

inline int bytes_of(Number type) {
  return type == Number::i8 || type == Number::u8      ? 1
         : type == Number::f16 || type == Number::bf16 ? 2
                                                       : 4;
}

/// The value of each bit pattern of a type of 8 or 16 bits; null for wider ones.
const float* values_of(Number type, bool flush_subnormals);

/// d (m x n) += a (m x k) b (k x n), all packed and row-major. m is even and n a multiple of 8.
void multiply_add(const float* a, const float* b, float* d, int m, int n, int k);

/// Reads the values in some registers. One instruction's products of bytes sum exactly in a float,
/// but an i32 sum may not fit one: it reads as zero, and `write_sum` adds to it.
class Reader {
 public:
  explicit Reader(Number type, bool flush_subnormals = false)
      : type_(type), bytes_(bytes_of(type)), values_(values_of(type, flush_subnormals)) {}

  float operator()(const void* registers, std::ptrdiff_t index) const {
    const auto* bytes = static_cast<const u8*>(registers);
    if (bytes_ == 2) return values_[bytes[2 * index] | bytes[2 * index + 1] << 8];
    if (bytes_ == 1) return values_[bytes[index]];
    return type_ == Number::f32 ? static_cast<const float*>(registers)[index] : 0;
  }

 private:
  Number type_;
  int bytes_;
  const float* values_;
};

inline void write_sum(void* registers, int index, Number type, float value,
                      bool accumulate = true) {
  if (type == Number::f32) {
    static_cast<float*>(registers)[index] = value;
  } else if (type == Number::i32) {
    u32& sum = static_cast<u32*>(registers)[index];
    sum = (accumulate ? sum : 0) + static_cast<u32>(static_cast<i32>(value));
  } else {
    const f16 rounded(value);
    std::memcpy(static_cast<char*>(registers) + index * sizeof rounded, &rounded, sizeof rounded);
  }
}

}  // namespace heddle::emulator

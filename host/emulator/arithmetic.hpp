// The arithmetic of the matrix instructions.
#pragma once

#include <cstring>

#include "heddle/arch/emulated/interface.hpp"
#include "heddle/core/number.hpp"

namespace heddle::emulator {

/// The value of each bit pattern of f16 or bf16; null for f32.
const float* values_of(Number type, bool flush_subnormals);

/// d (m x n) += a (m x k) b (k x n), all packed and row-major. m is even and n a multiple of 8.
void multiply_add(const float* a, const float* b, float* d, int m, int n, int k);

/// Value `index` of some registers: a float where `values` is null, and else 16 bits to look up.
inline float read_value(const void* registers, int index, const float* values) {
  if (values == nullptr) return static_cast<const float*>(registers)[index];
  u16 bits = 0;
  std::memcpy(&bits, static_cast<const char*>(registers) + index * sizeof bits, sizeof bits);
  return values[bits];
}

inline void write_sum(void* registers, int index, Number type, float value) {
  if (type == Number::f32) {
    static_cast<float*>(registers)[index] = value;
  } else {
    const f16 rounded(value);
    std::memcpy(static_cast<char*>(registers) + index * sizeof rounded, &rounded, sizeof rounded);
  }
}

}  // namespace heddle::emulator

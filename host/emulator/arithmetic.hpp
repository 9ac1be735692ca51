// The arithmetic of the matrix instructions.
#pragma once

#include <cstddef>
#include <cstring>

#include "emulator/lane_layouts.hpp"
#include "heddle/arch/emulated/interface.hpp"

namespace heddle::emulator {

/// The value of each bit pattern of a type of 8 or 16 bits; null for wider ones.
const float* values_of(Number type, bool flush_subnormals);

/// d (m x n) += a (m x k) b (k x n), all packed and row-major. m is even and n a multiple of 8.
void multiply_add(const float* a, const float* b, float* d, int m, int n, int k);
void multiply_add(const double* a, const double* b, double* d, int m, int n, int k);

/// Puts the two kept values of a run of four in their places, in a matrix of zeros that is `k`
/// wide. Reports positions that do not ascend.
void expand_run(const float* kept, Place run, u32 positions, float* dense, int k);

/// Reads the values in some registers. One instruction's products of bytes sum exactly in a float,
/// but an i32 sum may not fit one: it reads as zero, and `write_sum` adds to it.
class Reader {
 public:
  explicit Reader(Number type, bool flush_subnormals = false)
      : type_(type), bits_(bits_in(type)), values_(values_of(type, flush_subnormals)) {}

  template <class Real = float>
  Real read(const void* registers, std::ptrdiff_t index) const {
    if constexpr (Same<Real, double>) return static_cast<const double*>(registers)[index];
    const auto* bytes = static_cast<const u8*>(registers);
    if (bits_ == 16) return values_[bytes[2 * index] | bytes[2 * index + 1] << 8];
    if (bits_ == 8) return values_[bytes[index]];
    if (bits_ == 4) return static_cast<float>(bytes[index / 2] >> (index % 2 * 4) & 15);
    const u32 read_bits = type_ == Number::f32 ? ~0U : type_ == Number::tf32 ? ~0x1fffU : 0;
    return bit_cast<float>(static_cast<const u32*>(registers)[index] & read_bits);
  }

 private:
  Number type_;
  int bits_;
  const float* values_;
};

inline void write_sum(void* registers, int index, Number /*type*/, double value) {
  static_cast<double*>(registers)[index] = value;
}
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

// Transposes bytes within a thread's registers.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// From `Interleave` rows of four bytes, the four columns. A block of 4 x 4 takes eight permutes.
template <int Interleave>
HEDDLE_DEVICE void transpose_bytes(const u32 (&rows)[Interleave],
                                   Vec<u8, Interleave> (&columns)[4]) {
  static_assert(Interleave % 4 == 0, "heddle: bytes are transposed in blocks of four rows");
  HEDDLE_UNROLL
  for (int first = 0; first < Interleave; first += 4) {
    HEDDLE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const u32 zip = half == 0 ? 0x5140 : 0x7362;
      const u32 upper = arch::permute_bytes(rows[first], rows[first + 1], zip);
      const u32 lower = arch::permute_bytes(rows[first + 2], rows[first + 3], zip);
      columns[2 * half].words[first / 4] = arch::permute_bytes(upper, lower, 0x5410);
      columns[2 * half + 1].words[first / 4] = arch::permute_bytes(upper, lower, 0x7632);
    }
  }
}

}  // namespace heddle

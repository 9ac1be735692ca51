// Reads 16 bytes from an address of any alignment, with aligned loads.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// The 16 bytes from byte `shift` (under 16) of `low` followed by `high`.
HEDDLE_DEVICE Vec<u32, 4> shift_bytes(const Vec<u32, 4>& low, const Vec<u32, 4>& high, int shift) {
  // Selections, since indexing by `shift` would move the words to memory.
  u32 words[8] = {low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
  HEDDLE_UNROLL
  for (int i = 0; i < 6; ++i) words[i] = (shift & 8) != 0 ? words[i + 2] : words[i];
  HEDDLE_UNROLL
  for (int i = 0; i < 5; ++i) words[i] = (shift & 4) != 0 ? words[i + 1] : words[i];
  Vec<u32, 4> result;
  HEDDLE_UNROLL
  for (int i = 0; i < 4; ++i)
    result[i] = arch::permute_bytes(words[i], words[i + 1], 0x3210 + 0x1111 * (shift & 3));
  return result;
}

/// It touches up to 15 bytes on either side too, which must be readable. Unless `wanted`, it
/// reads nothing and gives zeros.
template <class T>
HEDDLE_DEVICE Vec<T, 16 / sizeof(T)> load_unaligned(const T* address, bool wanted) {
  const auto shift = static_cast<int>(reinterpret_cast<u64>(address) & 15);
  const char* low = reinterpret_cast<const char*>(address) - shift;
  using Words = Vec<u32, 4>;
  return bit_cast<Vec<T, 16 / sizeof(T)>>(
      shift_bytes(wanted ? Global::load<Words>(low) : Words{},
                  wanted && shift != 0 ? Global::load<Words>(low + 16) : Words{}, shift));
}

}  // namespace heddle

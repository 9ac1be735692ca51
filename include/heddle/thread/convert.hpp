// Conversion of vectors between number types.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// The nearest finite value of 8 bits, with ties to even. In an integer, NaN gives zero.
template <class To>
HEDDLE_DEVICE To saturate(float x) {
  if constexpr (OneOf<To, i8, u8>) {
    constexpr float least = Same<To, i8> ? -128 : 0, most = least + 255;
    const float within = x > most ? most : x >= least ? x : x < least ? least : 0;
    return static_cast<To>(bit_cast<u32>(within + 0x1.8p23F));  // whose last place is 1
  } else {
    const float most = To::largest_finite();
    return To(x > most ? most : x < -most ? -most : x);
  }
}

/// Rounds to nearest even, two at a time where the chip can.
template <class To, class From, int N>
HEDDLE_DEVICE Vec<To, N> convert(const Vec<From, N>& from) {
  Vec<To, N> to{};
  if constexpr (Same<To, From>) {
    to = from;
  } else if constexpr (OneOf<To, f16, bf16> && N % 2 == 0) {
    HEDDLE_UNROLL
    for (int i = 0; i < N; i += 2) to.set_part(i, arch::round_pair<To>(from[i], from[i + 1]));
  } else if constexpr (Same<From, u4> && Same<To, i8> && N % 4 == 0) {
    HEDDLE_UNROLL
    for (int i = 0; i < N; i += 4) {
      const u32 word = from.words[i / from.per_word];
      const u32 zip = i % from.per_word == 0 ? 0x5140 : 0x7362;
      to.words[i / 4] = arch::permute_bytes(word, word >> 4, zip) & 0x0f0f0f0f;
    }
  } else if constexpr (sizeof(To) == 1) {
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) to.set(i, saturate<To>(static_cast<float>(from[i])));
  } else {
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) to.set(i, static_cast<To>(static_cast<float>(from[i])));
  }
  return to;
}

}  // namespace heddle

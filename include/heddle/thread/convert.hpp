// Conversion of vectors between number types.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// The nearest i8 or u8, with ties to even. NaN gives zero.
template <class To>
HEDDLE_DEVICE To saturate(float x) {
  constexpr float least = Same<To, i8> ? -128 : 0, most = least + 255;
  const float within = x > most ? most : x >= least ? x : x < least ? least : 0;
  return static_cast<To>(bit_cast<u32>(within + 0x1.8p23F));  // whose last place is 1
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
  } else if constexpr (OneOf<To, i8, u8>) {
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) to.set(i, saturate<To>(static_cast<float>(from[i])));
  } else {
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) to.set(i, static_cast<To>(static_cast<float>(from[i])));
  }
  return to;
}

}  // namespace heddle

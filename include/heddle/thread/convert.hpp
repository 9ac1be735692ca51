// Conversion of vectors between number types.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// Rounds to nearest even, two at a time where the chip can.
template <class To, class From, int N>
HEDDLE_DEVICE Vec<To, N> convert(const Vec<From, N>& from) {
  Vec<To, N> to{};
  if constexpr (Same<To, From>) {
    to = from;
  } else if constexpr (OneOf<To, f16, bf16> && N % 2 == 0) {
    HEDDLE_UNROLL
    for (int i = 0; i < N; i += 2) to.set_part(i, arch::round_pair<To>(from[i], from[i + 1]));
  } else {
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) to.set(i, static_cast<To>(static_cast<float>(from[i])));
  }
  return to;
}

}  // namespace heddle

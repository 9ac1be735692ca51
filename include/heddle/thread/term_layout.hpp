// An f32 as the sum of three bf16 terms, which matrix cores can multiply.
#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

inline constexpr int term_count = 3;

/// The terms add up to so many times the number. That lifts the last bit of a subnormal to bf16's
/// least normal number, so no bit is lost. What it makes overflow gives a sum that is not finite.
inline constexpr float term_scale = 0x1p23F;

/// Along K, a run of so many first terms is followed by their second terms, and by their third.
inline constexpr int term_run = 32;

template <class Index>
HEDDLE_FUNCTION constexpr Index place_of_term(Index k, int term) {
  return (k & ~Index{term_run - 1}) * (term_count - 1) + k + term * term_run;
}

}  // namespace heddle

// Splits f32 into its terms.
#pragma once

#include "heddle/thread/convert.hpp"
#include "heddle/thread/term_layout.hpp"

namespace heddle {

/// Calls `take(term, values)`, from the largest term on.
template <int N, class Take>
HEDDLE_DEVICE void split_into_terms(Vec<float, N> rest, Take take) {
  HEDDLE_UNROLL
  for (int i = 0; i < N; ++i) rest[i] *= term_scale;
  HEDDLE_UNROLL
  for (int term = 0; term < term_count; ++term) {
    const Vec<bf16, N> rounded = convert<bf16>(rest);
    take(term, rounded);
    HEDDLE_UNROLL
    for (int i = 0; i < N; ++i) rest[i] -= rounded[i];
  }
}

}  // namespace heddle

// Operands whose values need a second tensor, their side, to say what they mean.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// A side has its operand's dimensions, but is shorter along K.
enum class Coding {
  none,
  /// fp8 with an f32 for each `block` rows and each `scale_depth` of K.
  block_scales,
  /// u4 with an i32 for each row: 16 times the row's sum, plus its zero point.
  zero_points,
  /// Operand a is u4, with a word for each row and each `block` of K: a scale, then a zero point,
  /// both of b's type. Its nibbles are dealt in runs of `dealt_depth`.
  group_scales,
  /// Operand a keeps two of each four along K, with a word of their positions for each 32.
  sparse,
  /// f32 that a pre-pass has split into terms, which operand a need not be. The side is the f32
  /// itself.
  terms,
};

inline constexpr int scale_depth = 128;

/// Word w of such a run holds the k of 2w, 2w + 8, 2w + 16 and 2w + 24, then the four after them.
/// One shift and one mask then give a pair of 16-bit floats.
inline constexpr int dealt_depth = 32;

template <Coding Kind, int Block, class V, class SideView>
struct Coded : V {
  static constexpr Coding coding = Kind;
  static constexpr int block = Block;
  SideView side;
};

template <Coding Kind, int Block, class V, class SideView>
HEDDLE_FUNCTION constexpr auto coded(const V& values, const SideView& side) {
  return Coded<Kind, Block, V, SideView>{values, side};
}

template <class V>
inline constexpr Coding coding_of = Coding::none;
template <Coding Kind, int Block, class V, class SideView>
inline constexpr Coding coding_of<Coded<Kind, Block, V, SideView>> = Kind;

template <class V>
inline constexpr int block_of = 1;
template <Coding Kind, int Block, class V, class SideView>
inline constexpr int block_of<Coded<Kind, Block, V, SideView>> = Block;

/// Each `unit` of a GEMM's K is `stored` elements of a tensor.
struct DepthMap {
  int unit = 1;
  int stored = 1;

  template <class Index>
  HEDDLE_FUNCTION constexpr Index operator()(Index k) const {
    return (k + (unit - 1)) / unit * stored;
  }
};

}  // namespace heddle

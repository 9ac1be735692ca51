// NVIDIA's matrix instructions as atoms.
#pragma once

#include "heddle/arch/atom.hpp"

namespace heddle::nvidia {

/// A 16x16 operand or sum is four 8x8 matrices. In each, a quad of lanes shares a row, and a lane
/// holds a pair of neighbours. The matrices follow each other down first, or across first.
template <class Row, class Column, bool DownFirst, class D>
HEDDLE_FUNCTION constexpr auto quads(const D& tile) {
  struct Down;
  struct Across;
  struct Quad;
  struct InQuad;
  struct InPair;
  return tile | split<Row, Down, Quad>(8_c) | split<Column, Across, InQuad>(8_c) |
         split<InQuad, InQuad, InPair>(2_c) | merge<dim::Lane, Quad, InQuad>() |
         merge<dim::Value, Choose<DownFirst, Across, Down>, Choose<DownFirst, Down, Across>,
               InPair>();
}

/// mma.sync, widened to 16x16x16 so that one ldmatrix fetches either operand.
template <class T, class SumType = float>
struct Mma {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = AtomKind::mma;
  static constexpr int m = 16, n = 16, k = 16;

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto a_layout(const D& tile) {
    return quads<Row, Depth, true>(tile);
  }
  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto b_layout(const D& tile) {
    return quads<Row, Depth, false>(tile);
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto c_layout(const D& tile) {
    return quads<Row, Column, true>(tile);
  }

  HEDDLE_DEVICE static void multiply(Vec<Sum, 8>& c, const Vec<T, 8>& a, const Vec<T, 8>& b) {
    HEDDLE_UNROLL
    for (int first = 0; first < 8; first += 4) {
      auto half = c.template part<4>(first);
      if constexpr (build_target == Target::sm_75) {
        mma_m16n8k8(half, a.template part<4>(0), b.template part<2>(first));
        mma_m16n8k8(half, a.template part<4>(4), b.template part<2>(first + 2));
      } else {
        mma_m16n8k16(half, a, b.template part<4>(first));
      }
      c.set_part(first, half);
    }
  }
};

/// One wave's share of eight columns of a wgmma. Four waves issue it together, for any number of
/// such columns at once, and it reads both operands from shared memory while they go on.
template <class T, class SumType = float>
struct Wgmma {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = AtomKind::wgmma;
  static constexpr int m = 16, n = 8, k = 16;

  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto c_layout(const D& tile) {
    return quads<Row, Column, true>(tile);
  }

  /// The matrix descriptor of a tile made of slabs: rows of `Span` swizzled bytes, `SlabBytes` in
  /// all.
  template <int Span, int SlabBytes, bool KMajor>
  HEDDLE_DEVICE static u64 describe_tile(const void* tile) {
    constexpr u64 mode = Span == 128 ? 1 : Span == 64 ? 2 : 3;
    constexpr u32 leading = KMajor ? 1 : SlabBytes / 16;
    constexpr u64 stride = 8 * Span / 16;
    return mode << 62 | stride << 32 | (leading << 16 | (shared_address(tile) & 0x3ffff) / 16);
  }
  HEDDLE_DEVICE static u64 advance(u64 descriptor, int bytes) {
    return (descriptor >> 32 << 32) | (static_cast<u32>(descriptor) + static_cast<u32>(bytes) / 16);
  }
};

}  // namespace heddle::nvidia

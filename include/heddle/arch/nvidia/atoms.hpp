// NVIDIA's matrix instructions as atoms.
#pragma once

#include "heddle/arch/atom.hpp"

namespace heddle::nvidia {

/// An operand or a sum is four matrices of eight rows. In each, a quad of lanes shares a row, and a
/// lane holds `Run` neighbours. The matrices follow each other down first, or across first.
template <class Row, class Column, bool DownFirst, int Run = 2, class D>
HEDDLE_FUNCTION constexpr auto quads(const D& tile) {
  struct Down;
  struct Across;
  struct Quad;
  struct InQuad;
  struct InRun;
  return tile | split<Row, Down, Quad>(8_c) | split<Column, Across, InQuad>(Int<4 * Run>{}) |
         split<InQuad, InQuad, InRun>(Int<Run>{}) | merge<dim::Lane, Quad, InQuad>() |
         merge<dim::Value, Choose<DownFirst, Across, Down>, Choose<DownFirst, Down, Across>,
               InRun>();
}

/// mma.sync, widened to 16x16 over 32 bytes of K so that one ldmatrix fetches either operand.
template <class T, class SumType = SumOf<T>>
struct Mma {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = AtomKind::mma;
  static constexpr int per_word = 4 / sizeof(T);
  static constexpr int m = 16, n = 16, k = 8 * per_word;
  using Operand = Vec<T, 4 * per_word>;

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto a_layout(const D& tile) {
    return quads<Row, Depth, true, per_word>(tile);
  }
  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto b_layout(const D& tile) {
    return quads<Row, Depth, false, per_word>(tile);
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto c_layout(const D& tile) {
    return quads<Row, Column, true>(tile);
  }

  HEDDLE_DEVICE static void multiply(Vec<Sum, 8>& c, const Operand& a, const Operand& b) {
    HEDDLE_UNROLL
    for (int half = 0; half < 2; ++half) {
      auto sums = c.template part<4>(4 * half);
      multiply_half(sums, a, b.template part<2 * per_word>(2 * per_word * half));
      c.set_part(4 * half, sums);
    }
  }

 private:
  HEDDLE_DEVICE static void multiply_half(Vec<Sum, 4>& c, const Operand& a,
                                          const Vec<T, 2 * per_word>& b) {
    if constexpr (build_target == Target::sm_75 && sizeof(T) == 1) {
      HEDDLE_UNROLL
      for (int word = 0; word < 4; ++word) {
        auto sums = c.template part<2>(word % 2 * 2);
        mma_m8n8k16(sums, a.template part<4>(4 * word), b.template part<4>(word / 2 * 4));
        c.set_part(word % 2 * 2, sums);
      }
    } else if constexpr (build_target == Target::sm_75) {
      mma_m16n8k8(c, a.template part<4>(0), b.template part<2>(0));
      mma_m16n8k8(c, a.template part<4>(4), b.template part<2>(2));
    } else if constexpr (sizeof(T) == 1) {
      mma_m16n8k32(c, a, b);
    } else {
      mma_m16n8k16(c, a, b);
    }
  }
};

/// One wave's share of eight columns of a wgmma. Four waves issue it together, for any number of
/// such columns at once, and it reads both operands from shared memory while they go on.
template <class T, class SumType = SumOf<T>>
struct Wgmma {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = AtomKind::wgmma;
  static constexpr int m = 16, n = 8, k = 32 / sizeof(T);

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

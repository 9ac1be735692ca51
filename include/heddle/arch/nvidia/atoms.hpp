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

/// What mma.sync and wgmma share. A lane takes a word along K, but four of f64, which keeps its
/// reads of a swizzled tile free of bank conflicts.
template <class T, class SumType, AtomKind Kind>
struct QuadAtom {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = Kind;
  static constexpr int m = 16, n = Kind == AtomKind::wgmma ? 8 : 16,
                       k = Same<T, f64> ? 16 : elements_in<T>(32);

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    constexpr bool down_first = Same<Row, dim::M> || Same<T, f64>;
    return quads<Row, Depth, down_first, Same<T, f64> ? 4 : elements_in<T>(4)>(tile);
  }

  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto sum_layout(const D& tile) {
    return quads<Row, Column, true>(tile);
  }
};

/// mma.sync, widened to 16x16 over 32 bytes of K so that one ldmatrix fetches either operand.
template <class T, class Sum = SumOf<T>>
struct Mma : QuadAtom<T, Sum, AtomKind::mma> {
  static constexpr int per_word = elements_in<T>(4);
  using Operand = Vec<T, 4 * per_word>;

  template <class OfB>
  HEDDLE_DEVICE static void multiply(Vec<Sum, 8>& c, const Operand& a,
                                     const Vec<OfB, 4 * per_word>& b) {
    HEDDLE_UNROLL
    for (int half = 0; half < 2; ++half) {
      auto sums = c.template part<4>(4 * half);
      const auto right = b.template part<2 * per_word>(2 * per_word * half);
      if constexpr (build_target != Target::sm_75) {
        mma(sums, a, right);
      } else if constexpr (sizeof(T) == 2) {
        mma(sums, a.template part<4>(0), right.template part<2>(0));
        mma(sums, a.template part<4>(4), right.template part<2>(2));
      } else {
        HEDDLE_UNROLL
        for (int word = 0; word < 4; ++word) {
          auto pair = sums.template part<2>(word % 2 * 2);
          mma(pair, a.template part<per_word>(word * per_word),
              right.template part<per_word>(word / 2 * per_word));
          sums.set_part(word % 2 * 2, pair);
        }
      }
      c.set_part(4 * half, sums);
    }
  }
};

struct MmaF64 : QuadAtom<f64, f64, AtomKind::mma> {
  template <class Operand>
  HEDDLE_DEVICE static void multiply(Vec<f64, 8>& c, const Operand& a, const Operand& b) {
    constexpr int count = build_target == Target::sm_90a ? 4 : 2;
    HEDDLE_UNROLL
    for (int index = 0; index < (count == 4 ? 8 : 32); index += count) {
      const int step = index / 8, first = index % 8;
      auto sums = c.part<count>(first);
      if constexpr (count == 4) {
        mma_f64(sums, {{a[0], a[4], a[1], a[5], a[2], a[6], a[3], a[7]}},
                b.template part<4>(first));
      } else {
        mma_m8n8k4(sums, a[first % 4 * 2 + step], b[first / 4 * 4 + step]);
      }
      c.set_part(first, sums);
    }
  }
};

/// The 2:4 form of an Mma or a Wgmma of 16-bit floats.
template <class Dense>
struct Sparse : Dense {
  static constexpr int k = 32;
  static constexpr bool sparse = true;

  /// A lane has half the word of each of its two rows.
  template <class WordOfRow>
  HEDDLE_DEVICE static u32 metadata(int lane, WordOfRow word) {
    return arch::permute_bytes(word(lane / 4, 0), word(lane / 4, 8), 0x5410 + lane % 2 * 0x2222);
  }

  template <class T>
  HEDDLE_DEVICE static void multiply(Vec<float, 8>& c, const Compressed<Vec<T, 8>>& a,
                                     const Vec<T, 16>& b) {
    HEDDLE_UNROLL
    for (int half = 0; half < 2; ++half) {
      auto sums = c.part<4>(4 * half);
      mma_sparse_m16n8k32(sums, a.values, b.template part<8>(8 * half), a.metadata);
      c.set_part(4 * half, sums);
    }
  }
};

/// One wave's share of eight columns of a wgmma. Four waves issue it together, for any number of
/// such columns at once, and it reads its operands while they go on: B from shared memory, and A
/// from there or from registers.
template <class T, class Sum = SumOf<T>>
struct Wgmma : QuadAtom<T, Sum, AtomKind::wgmma> {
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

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
  static constexpr int per_word = elements_in<T>(4);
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

  template <class OfB>
  HEDDLE_DEVICE static void multiply(Vec<Sum, 8>& c, const Operand& a,
                                     const Vec<OfB, 4 * per_word>& b) {
    HEDDLE_UNROLL
    for (int half = 0; half < 2; ++half) {
      auto sums = c.template part<4>(4 * half);
      multiply_half(sums, a, b.template part<2 * per_word>(2 * per_word * half));
      c.set_part(4 * half, sums);
    }
  }

 private:
  template <class B>
  HEDDLE_DEVICE static void multiply_half(Vec<Sum, 4>& c, const Operand& a, const B& b) {
    if constexpr (build_target == Target::sm_75 && sizeof(T) == 1) {
      HEDDLE_UNROLL
      for (int word = 0; word < 4; ++word) {
        auto sums = c.template part<2>(word % 2 * 2);
        mma_m8n8(sums, a.template part<per_word>(word * per_word),
                 b.template part<per_word>(word / 2 * per_word));
        c.set_part(word % 2 * 2, sums);
      }
    } else if constexpr (build_target == Target::sm_75) {
      mma_m16n8k8(c, a.template part<4>(0), b.template part<2>(0));
      mma_m16n8k8(c, a.template part<4>(4), b.template part<2>(2));
    } else if constexpr (sizeof(T) == 2) {
      mma_m16n8k16(c, a, b);
    } else {
      mma_m16n8(c, a, b);
    }
  }
};

/// A lane takes four neighbours along K, which keeps its reads of a
/// swizzled tile free of bank conflicts.
struct MmaF64 {
  using Input = f64;
  using Sum = f64;
  static constexpr AtomKind kind = AtomKind::mma;
  static constexpr int m = 16, n = 16, k = 16;

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto a_layout(const D& tile) {
    return quads<Row, Depth, true, 4>(tile);
  }
  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto b_layout(const D& tile) {
    return a_layout<Row, Depth>(tile);
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto c_layout(const D& tile) {
    return quads<Row, Column, true>(tile);
  }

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
template <class T, class SumType = SumOf<T>>
struct Wgmma {
  using Input = T;
  using Sum = SumType;
  static constexpr AtomKind kind = AtomKind::wgmma;
  static constexpr int m = 16, n = 8, k = 32 / sizeof(T);

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto a_layout(const D& tile) {
    return quads<Row, Depth, true, elements_in<T>(4)>(tile);
  }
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

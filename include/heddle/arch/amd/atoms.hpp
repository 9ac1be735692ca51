// AMD's matrix instructions as atoms.
#pragma once

#include "heddle/arch/atom.hpp"

namespace heddle::amd {

/// Every operand and sum lies alike. Consecutive lanes go along `Across`. The groups of lanes that
/// follow take turns along `Along`, `Run` positions each; lanes left over hold a copy.
template <class Across, class Along, int Groups, int Run, int Copies = 1, class D>
HEDDLE_FUNCTION constexpr auto interleaved(const D& tile) {
  struct Turn;
  struct Group;
  struct InRun;
  struct Copy;
  return tile | split<Along, Turn, Group>(Int<Groups * Run>{}) |
         split<Group, Group, InRun>(Int<Run>{}) | broadcast<Copy>(Int<Copies>{}) |
         merge<dim::Lane, Copy, Group, Across>() | merge<dim::Value, Turn, InRun>();
}

template <class T, int Lanes, int Side, int Depth, int OperandValues, int OperandRun, int SumRun>
struct SquareAtom {
  using Input = T;
  using Sum = SumOf<T>;
  static constexpr AtomKind kind = Lanes == 64 ? AtomKind::mfma : AtomKind::wmma;
  static constexpr int m = Side, n = Side, k = Depth;
  static constexpr int operand_values = OperandValues, operand_run = OperandRun;
  using Sums = Vec<Sum, Side * Side / Lanes>;

  template <class Row, class Along, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    constexpr int groups = Depth / OperandValues;
    return interleaved<Row, Along, groups, OperandRun, Lanes / Side / groups>(tile);
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto sum_layout(const D& tile) {
    return interleaved<Column, Row, Lanes / Side, SumRun>(tile);
  }
};

/// The MFMA of which a lane holds `Values` neighbours. `Widened` multiplies 16-bit floats in f32,
/// which keeps subnormals on gfx90a.
template <class T, int Side, int Values, bool Widened = false>
struct Mfma : SquareAtom<T, 64, Side, 64 / Side * Values, Values, Values, Same<T, f64> ? 1 : 4> {
  template <class C, class A, class B>
  HEDDLE_DEVICE static void multiply(C& c, const A& a, const B& b) {
    if constexpr (Widened) {
      HEDDLE_UNROLL
      for (int i = 0; i < Values; ++i) mfma(c, Vec<float, 1>{{a[i]}}, Vec<float, 1>{{b[i]}});
    } else {
      mfma(c, a, b);
    }
  }
};

/// WMMA of RDNA 3 or 4: 16x16x16, or twice as deep for RDNA4's u4.
template <class T, int Generation, int Depth = Generation == 4 && Same<T, u4> ? 32 : 16>
struct Wmma : Choose<Generation == 3, SquareAtom<T, 32, 16, 16, 16, 16, 1>,
                     SquareAtom<T, 32, 16, Depth, Depth / 2, elements_in<T>(8), 8>> {
  template <class A, class B>
  HEDDLE_DEVICE static void multiply(Vec<SumOf<T>, 8>& c, const A& a, const B& b) {
    wmma(c, a, b);
  }
};

/// The 2:4 instructions for 16-bit floats: SMFMAC with 64 lanes, and SWMMAC with 32.
template <class T, int Lanes>
struct Sparse : SquareAtom<T, Lanes, 16, 32, 512 / Lanes, 8, 256 / Lanes> {
  static constexpr bool sparse = true;

  template <class Row, class Along, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    return interleaved<Row, Along, Lanes / 16, Same<Row, dim::M> ? 4 : 8>(tile);
  }

  /// A byte for each of the lane's runs of eight along K.
  template <class WordOfRow>
  HEDDLE_DEVICE static u32 metadata(int lane, WordOfRow word) {
    return arch::permute_bytes(word(lane % 16, 0) >> (lane / 16 * 8), 0,
                               Lanes == 64 ? 0x4440 : 0x4420);
  }

  template <class C, class A, class B>
  HEDDLE_DEVICE static void multiply(C& c, const Compressed<A>& a, const B& b) {
    multiply_sparse(c, a.values, b, a.metadata);
  }
};

/// Several square atoms as one, dealt out so that each lane's values are neighbours in memory: the
/// `RepeatK` atoms along K, and those along M or N where that is the contiguous dimension. The
/// operands are exchanged, which gives a lane a run of a row of C instead of a column.
template <class Base, int RepeatM, int RepeatN, int RepeatK>
struct Stacked {
  using Input = typename Base::Input;
  using Sum = typename Base::Sum;
  static constexpr AtomKind kind = Base::kind;
  static constexpr int m = Base::m * RepeatM, n = Base::n * RepeatN, k = Base::k * RepeatK;

  // A and B reorder K alike, which changes only the order of the sum.
  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    struct Group;
    struct Turn;
    struct InRun;
    const auto dealt =
        tile | split<Row, BaseRow, WhichM>(Int<Same<Row, dim::M> ? RepeatM : RepeatN>{}) |
        split<Depth, Group, WhichK>(Int<RepeatK * values>{}) |
        split<WhichK, WhichK, Turn>(Int<values>{}) |
        split<Turn, Turn, InRun>(Int<Base::operand_run>{}) | merge<BaseDepth, Turn, Group, InRun>();
    return Base::template operand_layout<BaseRow, BaseDepth>(dealt) |
           merge<dim::Value, WhichM, WhichK, dim::Value>();
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto sum_layout(const D& tile) {
    const auto dealt = tile | split<Row, BaseRow, WhichM>(Int<RepeatM>{}) |
                       split<Column, BaseColumn, WhichN>(Int<RepeatN>{});
    return Base::template sum_layout<BaseColumn, BaseRow>(dealt) |
           merge<dim::Value, WhichM, WhichN, dim::Value>();
  }

  template <class C, class A, class B>
  HEDDLE_DEVICE static void multiply(C& c, const A& a, const B& b) {
    constexpr int sums = Base::Sums::size;
    HEDDLE_UNROLL
    for (int step = 0; step < RepeatK; ++step) {
      HEDDLE_UNROLL
      for (int which = 0; which < RepeatM * RepeatN; ++which) {
        auto part = c.template part<sums>(which * sums);
        Base::multiply(part, b.template part<values>((which % RepeatN * RepeatK + step) * values),
                       a.template part<values>((which / RepeatN * RepeatK + step) * values));
        c.set_part(which * sums, part);
      }
    }
  }

 private:
  struct BaseRow;
  struct BaseColumn;
  struct BaseDepth;
  struct WhichM;
  struct WhichN;
  struct WhichK;
  static constexpr int values = Base::operand_values;
};

}  // namespace heddle::amd

// The threadwise GEMM as an atom, for f32 and for chips without matrix cores.
#pragma once

#include "heddle/arch/atom.hpp"
#include "heddle/thread/dlops_gemm.hpp"

namespace heddle {

/// The lanes form a grid eight wide, and each multiplies 4 x 4 sums over 16 bytes of K. A lane's
/// four rows of an operand are neighbours if that makes them contiguous, else a grid apart, so
/// that every read of shared memory is wide and free of bank conflicts.
template <class T, bool AKMajor, bool BKMajor>
struct Dlops {
  using Input = T;
  using Sum = SumOf<T>;
  static constexpr AtomKind kind = AtomKind::dlops;
  static constexpr int m = wave_size / 2, n = 32, k = 16 / sizeof(T);

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    constexpr bool of_a = Same<Row, dim::M>;
    return deal<Row, Choose<of_a, LaneRow, LaneColumn>, OwnRow, (of_a ? m : n),
                (of_a ? AKMajor : BKMajor)>(tile) |
           broadcast<Choose<of_a, LaneColumn, LaneRow>>(Int<(of_a ? n : m) / 4>{}) |
           merge<dim::Lane, LaneRow, LaneColumn>() | merge<dim::Value, OwnRow, Depth>();
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto sum_layout(const D& tile) {
    return deal<Column, LaneColumn, OwnColumn, n, BKMajor>(
               deal<Row, LaneRow, OwnRow, m, AKMajor>(tile)) |
           merge<dim::Lane, LaneRow, LaneColumn>() | merge<dim::Value, OwnRow, OwnColumn>();
  }

  HEDDLE_DEVICE static void multiply(Vec<Sum, 16>& c, const Vec<T, 4 * k>& a,
                                     const Vec<T, 4 * k>& b) {
    using dim::M, dim::N, dim::K;
    constexpr int pack = ceil_div(k, 4);
    constexpr Int<k / pack> steps;
    Vec<T, pack> left[4 * steps];
    Vec<T, pack> right[4 * steps];
    HEDDLE_UNROLL
    for (int i = 0; i < 4 * steps; ++i) {
      left[i] = a.template part<pack>(i * pack);
      right[i] = b.template part<pack>(i * pack);
    }
    dlops::matrix_gemm<M, N, K>(view<Local>(left, packed<M, K>(4_c, steps)),
                                view<Local>(right, packed<N, K>(4_c, steps)),
                                view<Local>(c.words, packed<M, N>(4_c, 4_c)));
  }

 private:
  struct LaneRow;
  struct LaneColumn;
  struct OwnRow;
  struct OwnColumn;

  template <class Name, class OfLane, class Own, int Length, bool Apart, class D>
  HEDDLE_FUNCTION static constexpr auto deal(const D& tile) {
    return tile |
           pick<Apart>(split<Name, Own, OfLane>(Int<Length / 4>{}), split<Name, OfLane, Own>(4_c));
  }
};

}  // namespace heddle

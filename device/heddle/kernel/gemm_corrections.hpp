// What some formats do to a tile's sums once its range of K is done.
#pragma once

#include "heddle/block/fragment.hpp"
#include "heddle/block/schedule.hpp"
#include "heddle/thread/term_layout.hpp"

namespace heddle {

/// The index in an operand or in its side that belongs to the tile's row or column `index`, or
/// to the nearest inside the problem. `Block` rows share an element.
template <class Row, int Block = 1, class V>
HEDDLE_DEVICE auto place_for(const V& /*tensor*/, const Work& work, int index, int k) {
  constexpr bool of_a = Same<Row, dim::M>;
  Position at = work.corner;
  int& row = of_a ? at.m : at.n;
  row = static_cast<int>(
      static_cast<u32>(row + lesser(index, (of_a ? work.rows : work.columns) - 1)) / Block);
  return index_in<V>(at, heddle::at<dim::K>(k));
}
template <class Row, int Block = 1, class V>
HEDDLE_DEVICE auto element_for(const V& tensor, const Work& work, int index, int k) {
  const auto place = place_for<Row, Block>(tensor, work, index, k);
  return tensor.descriptor().backed(place)
             ? tensor.template load<1>(tensor.descriptor().offset(place))[0]
             : typename V::Element{};
}

/// From the sum of a b to that of (a - za)(b - zb), over a whole K of `depth`. If b has no zero
/// points, the side of a may be its own alone, in bytes.
template <class Sums, class SideA, class SideB>
HEDDLE_DEVICE void subtract_zero_points(int wave, Sums& sums, const SideA& a, const SideB& b,
                                        const Work& work, int depth) {
  sums = sums.template map<i32>(wave, [&](i32 sum, int m, int n) HEDDLE_INLINE {
    const i32 row = element_for<dim::M>(a, work, m, 0), column = element_for<dim::N>(b, work, n, 0);
    const u32 za = row & 15, zb = Same<typename SideA::Element, u8> ? 0 : column & 15;
    return static_cast<i32>(sum - zb * (row >> 4) - za * ((column >> 4) - depth * zb));
  });
}

/// Takes the scale out of sums of terms. One that is not finite may come from a number too large to
/// split, or from Inf less Inf, so that thread sums its values again by FMA.
template <class Sums, class A, class B>
HEDDLE_DEVICE void leave_terms(int wave, Sums& sums, const A& a, const B& b, const Work& work) {
  float zero = 0;
  sums = sums.template map<float>(wave, [&](float sum, int, int) HEDDLE_INLINE {
    zero = arch::dot(sum, 0.0F, zero);
    return sum * (1 / (term_scale * term_scale));
  });
  if (zero != 0) {
    // Two levels keep the error of a long sum small, and one atom at a time the code short.
    constexpr int stretch = 256;
    HEDDLE_NO_UNROLL
    for (int atom = 0; atom < Sums::rows * Sums::columns; ++atom) {
      const int first_m = Sums::first_m(wave, atom / Sums::columns) +
                          place_of<dim::M, typename Sums::Lanes>(lane_index(), 0);
      const int first_n = Sums::first_n(wave, atom % Sums::columns) +
                          place_of<dim::N, typename Sums::Lanes>(lane_index(), 0);
      Vec<float, Sums::per_atom> total{}, part{};
      for (int k = 0; k < work.depth; ++k) {
        HEDDLE_UNROLL
        for (int i = 0; i < Sums::per_atom; ++i) {
          const int m = first_m + place_of<dim::M, typename Sums::Lanes>(0, i);
          const int n = first_n + place_of<dim::N, typename Sums::Lanes>(0, i);
          part[i] = arch::dot(element_for<dim::M>(a, work, m, work.k + k),
                              element_for<dim::N>(b, work, n, work.k + k), part[i]);
        }
        if (k % stretch != stretch - 1 && k != work.depth - 1) continue;
        HEDDLE_UNROLL
        for (int i = 0; i < Sums::per_atom; ++i) total[i] += part[i];
        part = {};
      }
      HEDDLE_UNROLL
      for (int which = 0; which < Sums::rows * Sums::columns; ++which) {
        const int row = which / Sums::columns, column = which % Sums::columns;
        sums.set_atom(row, column, which == atom ? total : sums.atom(row, column));
      }
    }
  }
  arch::wave_sync();
}

}  // namespace heddle

// A blockwise GEMM that leaves only short sums to the matrix cores, which truncate, and adds those
// up in f32.
#pragma once

#include "heddle/block/block_gemm.hpp"
#include "heddle/block/coded_tiles.hpp"
#include "heddle/thread/terms.hpp"

namespace heddle {

/// With `InTerms`, the tiles hold f32 as terms. Of their nine products, the three that lie below
/// f32's last place are left out, and the largest is summed apart from the other five.
template <class Atom, TileShape Shape, Grid Waves, int Widths, bool InTerms>
class PromotingGemm {
  using Sums = typename BlockGemm<Atom, Shape, Waves, Widths>::Sums;
  static constexpr int depth = InTerms ? term_run : lesser(Shape.k, int{scale_depth});
  /// wgmma reads b again for each row of atoms anyway, so it needs registers for only one.
  static constexpr int strip = Atom::kind == AtomKind::wgmma ? Waves.m * Atom::m : Shape.m;
  using Part = BlockGemm<Atom, TileShape{strip, Shape.n, depth}, Waves, Widths>;
  using Partial = typename Part::Sums;

 public:
  /// sums += factor(m, n, k) a b, where k is the first of a short sum.
  template <int Width, class A, class B, class Factor>
  HEDDLE_DEVICE static void multiply(int wave, Sums& sums, A& a, B& b, Factor factor) {
    constexpr int strips = Shape.m / strip;
    HEDDLE_UNROLL
    for (int part = 0; part < Shape.k / depth * strips; ++part) {
      const int k = part / strips * depth, m = part % strips * strip;
      const auto factors = Partial{}.template map<float>(
          wave,
          [&](float, int row, int column) HEDDLE_INLINE { return factor(m + row, column, k); });
      auto&& terms = terms_of(wave, a, m, k);
      HEDDLE_UNROLL
      for (int pass = 0; pass < (InTerms ? 2 : 1); ++pass) {
        Partial partial;
        Part::start(partial);
        const auto product = [&](int of_a, int of_b, bool fresh) HEDDLE_INLINE {
          const TileOrigin origin =
              InTerms ? TileOrigin{m, place_of_term(k, of_a), place_of_term(k, of_b)}
                      : TileOrigin{m, k, k};
          Part::template multiply<Width>(wave, partial, terms, b, fresh, origin);
        };
        if (InTerms && pass == 0) {
          product(0, 2, true), product(2, 0, false), product(1, 1, false);
          product(0, 1, false), product(1, 0, false);
        } else {
          product(0, 0, true);
        }
        Part::wait(partial);
        add<Width>(sums, part % strips * Partial::rows, factors, partial);
      }
    }
  }

 private:
  /// A wave's part of one run, which wgmma may go on reading until the wait.
  struct HeldTerms {
    static constexpr bool held = true;
    Vec<bf16, values_of<detail::LanesOfA<Atom>>> values[term_count * term_run / Atom::k];

    template <class>
    HEDDLE_DEVICE auto read(int /*wave_row*/, int /*row*/, int k) const {
      return &values[k % (term_count * term_run) / Atom::k];
    }
  };

  /// The tile itself, unless it holds f32.
  template <class A>
  HEDDLE_DEVICE static decltype(auto) terms_of([[maybe_unused]] int wave, A& a,
                                               [[maybe_unused]] int m, [[maybe_unused]] int k) {
    if constexpr (Same<typename A::Element, f32>) {
      static_assert(Atom::kind == AtomKind::wgmma);
      HeldTerms terms;
      HEDDLE_UNROLL
      for (int step = 0; step < term_run; step += Atom::k) {
        split_into_terms(
            read_lanes<detail::LanesOfA<Atom>>(a, at<dim::M, dim::K>(Sums::first_m(wave, 0), 0),
                                               at<dim::M, dim::K>(m, k + step)),
            [&](int term, const auto& values) HEDDLE_INLINE {
              nvidia::pin_registers(terms.values[place_of_term(step, term) / Atom::k] = values);
            });
      }
      return terms;
    } else {
      return (a);
    }
  }

  template <int Width>
  HEDDLE_DEVICE static void add(Sums& sums, int first_row, const Partial& factors,
                                const Partial& partial) {
    constexpr int values = Width / Waves.n / Atom::n * Sums::per_atom;
    HEDDLE_UNROLL
    for (int index = 0; index < Partial::rows * values; ++index) {
      const int row = index / values, i = index % values;
      float& sum = sums.values[first_row + row][i];
      sum = arch::dot(factors.values[row][i], partial.values[row][i], sum);
    }
  }
};

}  // namespace heddle

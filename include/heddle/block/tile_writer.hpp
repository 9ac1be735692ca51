// Stores a fragment to global memory. Each wave passes it piece by piece through a small tile of
// its own, which turns the lanes' scattered values into whole rows. A term that the epilogue adds
// comes in by the same way.
#pragma once

#include "heddle/block/fragment.hpp"
#include "heddle/block/partition.hpp"
#include "heddle/block/schedule.hpp"
#include "heddle/block/swizzled_tile.hpp"
#include "heddle/descriptor/cursor.hpp"

namespace heddle {

template <class Values, class V, int StoreLength = 16 / sizeof(typename Values::Element)>
class TileWriter {
  using T = typename Values::Element;
  static constexpr int wave_columns = Values::columns * Values::atom_n;
  static constexpr int width = piece_width(wave_columns, Values::atom_n, sizeof(T));
  static constexpr int pieces_across = ceil_div(wave_columns, width);

 public:
  using Staging = MatrixTile<T, dim::M, dim::N, Values::atom_m, width, is_row_major<V>>;
  static constexpr int pieces = Values::rows * pieces_across;

  /// `aligned`: the output's vectors of `StoreLength` are whole and aligned.
  HEDDLE_DEVICE TileWriter(const V& output, bool aligned, Staging& staging, int wave)
      : output_(output), aligned_(aligned), staging_(staging), wave_(wave) {}

  HEDDLE_DEVICE void write(const Values& values, const Work& work) const {
    HEDDLE_NO_UNROLL
    for (int piece = 0; piece < pieces; ++piece) write(values, work, piece);
  }

  /// `piece` need not be known at compile time.
  HEDDLE_DEVICE void write(const Values& values, const Work& work, int piece) const {
    const auto [corner, room] = locate(work, piece);
    if (get<dim::M>(room) <= 0 || get<dim::N>(room) <= 0) return;
    HEDDLE_UNROLL
    for (int which = 0; which < pieces; ++which) {
      if (which != piece) continue;
      for_each_atom(which, [&](int row, int column, auto place) HEDDLE_INLINE {
        write_lanes<typename Values::Lanes>(staging_, place, values.atom(row, column));
      });
    }
    arch::wave_sync();
    const auto place =
        cursor(output_.descriptor(), index_in<V>(corner, at<dim::Split>(work.split)));
    const int across = get<X>(room);
    if (aligned_ && (across >= Staging::width || across % StoreLength == 0)) {
      copy_out<StoreLength>(place, room);
    } else {
      copy_out<1>(place, room);
    }
    arch::wave_sync();
  }

  /// Starts to load a wave's part of a `Staged` term.
  template <class Term>
  HEDDLE_DEVICE auto fetch(const Term& term, const Work& work) const {
    Fetched fetched;
    HEDDLE_UNROLL
    for (int i = 0; i < pieces * Whole::passes; ++i) {
      const auto [corner, room] = locate(work, i / Whole::passes);
      const auto own = at<X, Y>(Whole::x(lane_index()) + Whole::dx(i % Whole::passes),
                                Whole::y(lane_index()) + Whole::dy(i % Whole::passes));
      const auto place = cursor(term.descriptor(), index_in<Term>(corner)).stepped(own);
      const bool wanted = get<X>(own) < get<X>(room) &&
                          get<Y>(own) < lesser<int>(get<Y>(room), Staging::height) &&
                          place.backed();
      fetched.vectors[i] = wanted ? term.template load<widest>(place.offset()) : Vec<T, widest>{};
    }
    return fetched;
  }

  /// Takes it the other way through the staging tile, to the lanes that have its sums.
  template <class Vectors>
  HEDDLE_DEVICE Values deal(const Vectors& fetched) const {
    Values values{};
    HEDDLE_UNROLL
    for (int piece = 0; piece < pieces; ++piece) {
      HEDDLE_UNROLL
      for (int pass = 0; pass < Whole::passes; ++pass) {
        if (Whole::covers(lane_index(), pass))
          Shared::store(staging_.address(Whole::x(lane_index()), Whole::y(lane_index()),
                                         Whole::dx(pass), Whole::dy(pass)),
                        fetched.vectors[piece * Whole::passes + pass]);
      }
      arch::wave_sync();
      for_each_atom(piece, [&](int row, int column, auto corner) HEDDLE_INLINE {
        values.set_atom(row, column, read_lanes<typename Values::Lanes>(staging_, corner));
      });
      arch::wave_sync();
    }
    return values;
  }

 private:
  using X = typename Staging::Across;
  using Y = typename Staging::Down;
  static constexpr int widest = lesser<int>(16 / sizeof(T), Staging::width);
  using Whole = Partition<wave_size, Staging::width, Staging::height, widest>;
  struct Fetched {
    Vec<T, widest> vectors[pieces * Whole::passes];
  };
  struct Piece {
    Position corner;
    decltype(at<dim::M, dim::N>(0, 0)) room;
  };

  HEDDLE_DEVICE Piece locate(const Work& work, int piece) const {
    const int m = Values::first_m(wave_, piece / pieces_across), n = piece % pieces_across * width,
              first_n = Values::first_n(wave_, 0);
    Position corner = work.corner;
    corner.m += m;
    corner.n += first_n + n;
    return {corner, at<dim::M, dim::N>(work.rows - m,
                                       lesser(work.columns - first_n, int{wave_columns}) - n)};
  }

  template <class Body>
  HEDDLE_DEVICE static void for_each_atom(int piece, Body body) {
    constexpr int atoms = width / Values::atom_n;
    HEDDLE_UNROLL
    for (int i = 0; i < atoms; ++i) {
      const int column = piece % pieces_across * atoms + i;
      if (column < Values::columns)
        body(piece / pieces_across, column, at<dim::M, dim::N>(0, i * Values::atom_n));
    }
  }

  template <int Length, class Place, class Room>
  HEDDLE_DEVICE void copy_out(Place place, const Room& room) const {
    using Share = Partition<wave_size, Staging::width, Staging::height, Length>;
    constexpr int batch = power_of_two_in(Share::passes, Length == 1 ? 8 : 4);
    static_assert(batch % Share::passes_across == 0);
    const int x = Share::x(lane_index());
    const int rows = lesser<int>(get<Y>(room), Staging::height);
    place.step(at<X, Y>(x, Share::y(lane_index())));
    HEDDLE_NO_UNROLL
    for (int first = 0; first < Share::passes; first += batch) {
      const int y = Share::y(lane_index()) + first / Share::passes_across * Share::down;
      const auto wanted = [&](int pass) {
        return x + Share::dx(pass) < get<X>(room) && y + Share::dy(pass) < rows;
      };
      Vec<T, Length> held[batch];
      HEDDLE_UNROLL
      for (int pass = 0; pass < batch; ++pass) {
        const int offset =
            typename Staging::Layout{}.offset(at<X, Y>(x + Share::dx(pass), y + Share::dy(pass)));
        held[pass] =
            wanted(pass) ? staging_.view().template load<Length>(offset) : Vec<T, Length>{};
      }
      HEDDLE_UNROLL
      for (int pass = 0; pass < batch; ++pass) {
        const auto to = place.stepped(at<X, Y>(Share::dx(pass), Share::dy(pass)));
        if (wanted(pass) && to.backed()) output_.store(to.offset(), held[pass]);
      }
      place.step(at<Y>(Int<Share::dy(batch)>{}));
    }
  }

  V output_;
  bool aligned_;
  Staging& staging_;
  int wave_;
};

}  // namespace heddle

// A block's tile of sums, in the registers of its waves.
#pragma once

#include "heddle/block/lane_copy.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/thread/convert.hpp"

namespace heddle {

/// Each wave holds `rows` x `columns` atoms. The waves take turns down the tile, as wgmma needs,
/// and each has one stretch of columns, so that it stores whole cache lines.
template <class T, class Atom, int TileM, int TileN, int WavesM, int WavesN>
struct Fragment {
  using Element = T;
  using Lanes = decltype(sum_lanes<Atom>());
  static constexpr int atom_m = Atom::m, atom_n = Atom::n;
  static constexpr int rows = TileM / WavesM / Atom::m;
  static constexpr int columns = TileN / WavesN / Atom::n;
  static constexpr int per_atom = values_of<Lanes>;
  template <class To>
  using As = Fragment<To, Atom, TileM, TileN, WavesM, WavesN>;

  Vec<T, columns * per_atom> values[rows];

  /// Where in the tile an atom of a wave starts.
  HEDDLE_FUNCTION static constexpr int first_m(int wave, int row) {
    return (row * WavesM + static_cast<int>(static_cast<u32>(wave) % WavesM)) * Atom::m;
  }
  HEDDLE_FUNCTION static constexpr int first_n(int wave, int column) {
    return ((WavesN == 1 ? 0 : static_cast<int>(static_cast<u32>(wave) / WavesM)) * columns +
            column) *
           Atom::n;
  }

  HEDDLE_FUNCTION constexpr Vec<T, per_atom> atom(int row, int column) const {
    return values[row].template part<per_atom>(column * per_atom);
  }
  HEDDLE_FUNCTION constexpr void set_atom(int row, int column, const Vec<T, per_atom>& part) {
    values[row].set_part(column * per_atom, part);
  }

  /// The fragment of `function(value, m, n)`, rounded to `To`; m and n count within the tile.
  template <class To, class Function>
  HEDDLE_DEVICE As<To> map(int wave, Function function) const {
    const int lane_m = place_of<dim::M, Lanes>(lane_index(), 0);
    const int lane_n = place_of<dim::N, Lanes>(lane_index(), 0);
    As<To> result;
    HEDDLE_UNROLL
    for (int index = 0; index < rows * columns; ++index) {
      const int row = index / columns, column = index % columns;
      const auto before = atom(row, column);
      Vec<float, per_atom> after;
      HEDDLE_UNROLL
      for (int i = 0; i < per_atom; ++i) {
        after[i] = function(static_cast<float>(before[i]),
                            first_m(wave, row) + lane_m + place_of<dim::M, Lanes>(0, i),
                            first_n(wave, column) + lane_n + place_of<dim::N, Lanes>(0, i));
      }
      result.set_atom(row, column, convert<To>(after));
    }
    return result;
  }

  /// Writes the wave's atoms to their places in a tile of the whole shape.
  template <class TileType>
  HEDDLE_DEVICE void write(int wave, TileType& tile) const {
    HEDDLE_UNROLL
    for (int index = 0; index < rows * columns; ++index) {
      const int row = index / columns, column = index % columns;
      write_lanes<Lanes>(tile, at<dim::M, dim::N>(first_m(wave, row), first_n(wave, column)),
                         convert<typename TileType::Element>(atom(row, column)));
    }
  }
};

}  // namespace heddle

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
  /// The value is a float, unless `To` is f64 or i32.
  template <class To, class Function>
  HEDDLE_DEVICE As<To> map(int wave, Function function) const {
    using Value = Choose<Same<To, i32>, i32, RealOf<To>>;
    const int lane_m = place_of<dim::M, Lanes>(lane_index(), 0);
    const int lane_n = place_of<dim::N, Lanes>(lane_index(), 0);
    As<To> result;
    HEDDLE_UNROLL
    for (int index = 0; index < rows * columns; ++index) {
      const int row = index / columns, column = index % columns;
      const auto before = atom(row, column);
      Vec<Value, per_atom> after;
      HEDDLE_UNROLL
      for (int i = 0; i < per_atom; ++i) {
        after[i] = function(static_cast<Value>(before[i]),
                            first_m(wave, row) + lane_m + place_of<dim::M, Lanes>(0, i),
                            first_n(wave, column) + lane_n + place_of<dim::N, Lanes>(0, i));
      }
      result.set_atom(row, column, convert<To>(after));
    }
    return result;
  }

  /// Calls `function(value, m, n)` for each of this lane's values.
  template <class Function>
  HEDDLE_DEVICE void for_each(int wave, Function function) const {
    map<float>(wave, [&](float value, int m, int n) {
      function(value, m, n);
      return value;
    });
  }

  /// The fragment in which every value is the total of its row under `combine(x, y)`, which is
  /// commutative and associative. The whole wave calls it.
  template <class Combine>
  HEDDLE_DEVICE As<float> reduce_rows(Combine combine) const {
    static_assert(WavesN == 1, "heddle: to reduce along rows, put all waves along M");
    constexpr int value_row = bits_along_m(0, 1, per_atom),
                  lane_row = bits_along_m(1, 0, wave_size);
    As<float> result;
    HEDDLE_UNROLL
    for (int row = 0; row < rows; ++row) {
      // Each total gathers in the first value of its row.
      auto& totals = result.values[row];
      HEDDLE_UNROLL
      for (int i = 0; i < columns * per_atom; ++i) {
        const auto value = static_cast<float>(values[row][i]);
        totals[i & value_row] =
            i == (i & value_row) ? value : combine(totals[i & value_row], value);
      }
      HEDDLE_UNROLL
      for (int i = 0; i < columns * per_atom; ++i) {
        totals[i] = i == (i & value_row) ? across_lanes<lane_row>(totals[i], combine)
                                         : totals[i & value_row];
      }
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

 private:
  /// The bits of a lane's number, or of a value's, that choose its row.
  HEDDLE_FUNCTION static constexpr int bits_along_m(int of_lane, int of_value, int count) {
    int bits = 0;
    for (int bit = 1; bit < count; bit *= 2) {
      if (place_of<dim::M, Lanes>(bit * of_lane, bit * of_value) != 0) bits |= bit;
    }
    return bits;
  }

  template <int KeptBits, class Combine>
  HEDDLE_DEVICE static float across_lanes(float total, Combine combine) {
    HEDDLE_UNROLL
    for (int bit = 1; bit < wave_size; bit *= 2) {
      if ((bit & KeptBits) != 0) continue;
      total = combine(total, bit_cast<float>(arch::shuffle_xor(bit_cast<u32>(total), bit)));
    }
    return total;
  }
};

}  // namespace heddle

// A block's tile of sums, in the registers of its waves.
#pragma once

#include "heddle/block/lane_copy.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/thread/convert.hpp"

namespace heddle {

namespace detail {
/// The bits of a lane's number, or of a value's, that choose its row.
template <class Lanes>
HEDDLE_FUNCTION constexpr int bits_along_m(int of_lane, int of_value, int count) {
  int bits = 0;
  for (int bit = 1; bit < count; bit *= 2) {
    if (place_of<dim::M, Lanes>(bit * of_lane, bit * of_value) != 0) bits |= bit;
  }
  return bits;
}
}  // namespace detail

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
  static constexpr int value_row = detail::bits_along_m<Lanes>(0, 1, per_atom),
                       row_step = power_of_two_in(value_row, per_atom),
                       rows_per_atom = value_row / row_step + 1;
  /// A number for each row that a lane has values in.
  using PerRow = Vec<float, rows * rows_per_atom>;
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
  /// The value is a float, unless `To` is f64 or i32. Those of the `others` follow n.
  template <class To, class Function, class... Others>
  HEDDLE_DEVICE As<To> map(int wave, Function function, const Others&... others) const {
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
                            first_n(wave, column) + lane_n + place_of<dim::N, Lanes>(0, i),
                            others.values[row][column * per_atom + i]...);
      }
      result.set_atom(row, column, convert<To>(after));
    }
    return result;
  }

  template <class To>
  HEDDLE_DEVICE As<To> rounded() const {
    return map<To>(0, [](auto value, int, int) { return value; });
  }

  /// Calls `function(value, m, n)` for each of this lane's values.
  template <class Function>
  HEDDLE_DEVICE void for_each(int wave, Function function) const {
    map<float>(wave, [&](float value, int m, int n) {
      function(value, m, n);
      return value;
    });
  }

  /// Calls `function(value, row)` with a reference to each of this lane's values. `row` indexes a
  /// `PerRow`, and means the same in all fragments whose atoms have one kind and height.
  template <class Function>
  HEDDLE_DEVICE void update(Function function) {
    HEDDLE_UNROLL
    for (int index = 0; index < rows * columns * per_atom; ++index) {
      const int row = index / (columns * per_atom), i = index % (columns * per_atom);
      function(values[row][i], row * rows_per_atom + (i & value_row) / row_step);
    }
  }

  /// It costs next to nothing where all factors are 1.
  HEDDLE_DEVICE void scale_rows(const PerRow& factors) {
    bool changes = false;
    HEDDLE_UNROLL
    for (const float factor : factors.words) changes |= factor != 1;
    if (changes) update([&](T& value, int row) { value *= factors[row]; });
  }

  /// Combines the `own` values of all lanes that share a row, by a commutative and associative
  /// `combine(x, y)`. The whole wave calls it.
  template <class Combine>
  HEDDLE_DEVICE static PerRow across_rows(PerRow own, Combine combine) {
    static_assert(WavesN == 1, "heddle: to reduce along rows, put all waves along M");
    constexpr int lane_row = detail::bits_along_m<Lanes>(1, 0, wave_size);
    HEDDLE_UNROLL
    for (int bit = 1; bit < wave_size; bit *= 2) {
      if ((bit & lane_row) != 0) continue;
      HEDDLE_UNROLL
      for (float& x : own.words)
        x = combine(x, bit_cast<float>(arch::shuffle_xor(bit_cast<u32>(x), bit)));
    }
    return own;
  }

  /// The total of each row under `combine`.
  template <class Combine>
  HEDDLE_DEVICE PerRow row_totals(Combine combine) const {
    PerRow totals{};
    bool begun[PerRow::size] = {};
    Fragment(*this).update([&](float value, int row) {
      totals[row] = begun[row] ? combine(totals[row], value) : value;
      begun[row] = true;
    });
    return across_rows(totals, combine);
  }
  /// The fragment in which every value is that of its row.
  template <class Combine>
  HEDDLE_DEVICE As<float> reduce_rows(Combine combine) const {
    auto result = rounded<float>();
    const PerRow totals = result.row_totals(combine);
    result.update([&](float& value, int row) { value = totals[row]; });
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

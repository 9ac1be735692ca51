// Moves the values of one atom between a wave's registers and a tile in shared memory.
#pragma once

#include "heddle/arch/atom.hpp"
#include "heddle/block/wave.hpp"

namespace heddle {

namespace detail {
/// A lane's values v, v + stride, ... (`length` of them) are neighbours along one dimension.
struct Run {
  int length = 1;
  int stride = 1;
  HEDDLE_FUNCTION constexpr bool starts_at(int value) const { return value / stride % length == 0; }
};

template <class Lanes, class X, class Y>
HEDDLE_FUNCTION constexpr Run longest_run(int limit) {
  const auto lies_at = [](int value, int x) {
    return value < values_of<Lanes> && place_of<X, Lanes>(0, value) == x &&
           place_of<Y, Lanes>(0, value) == 0;
  };
  Run run;
  while (run.stride < values_of<Lanes> && !lies_at(run.stride, 1)) run.stride *= 2;
  while (run.length < limit && lies_at(run.stride * run.length, run.length)) run.length *= 2;
  return run;
}

template <class Lanes, class TileType>
inline constexpr Run run_in =
    longest_run<Lanes, typename TileType::Across, typename TileType::Down>(
        16 / sizeof(typename TileType::Element));

/// The offset in the tile of a lane's value, for an atom whose first element is at `corner`.
template <class Lanes, class TileType, class Corner>
HEDDLE_DEVICE int offset_in(const Corner& corner, int lane, int value, int further_down = 0) {
  using X = typename TileType::Across;
  using Y = typename TileType::Down;
  return typename TileType::Layout{}.offset(
      at<X, Y>(get<X>(corner) + place_of<X, Lanes>(lane, value),
               get<Y>(corner) + place_of<Y, Lanes>(lane, value) + further_down));
}
}  // namespace detail

/// Reads with the widest loads that the lanes' layout allows.
template <class Lanes, class TileType, class Corner>
HEDDLE_DEVICE auto read_lanes(TileType& tile, const Corner& corner) {
  constexpr detail::Run run = detail::run_in<Lanes, TileType>;
  Vec<typename TileType::Element, values_of<Lanes>> values{};
  HEDDLE_UNROLL
  for (int first = 0; first < values_of<Lanes>; ++first) {
    if (!run.starts_at(first)) continue;
    const auto part = tile.view().template load<run.length>(
        detail::offset_in<Lanes, TileType>(corner, lane_index(), first));
    if constexpr (run.stride == 1) {
      values.set_part(first, part);
    } else {
      HEDDLE_UNROLL
      for (int i = 0; i < run.length; ++i) values.set(first + i * run.stride, part[i]);
    }
  }
  return values;
}

template <class Lanes, class TileType, class Corner, class Values>
HEDDLE_DEVICE void write_lanes(TileType& tile, const Corner& corner, const Values& values) {
  constexpr detail::Run run = detail::run_in<Lanes, TileType>;
  HEDDLE_UNROLL
  for (int first = 0; first < values_of<Lanes>; ++first) {
    if (!run.starts_at(first)) continue;
    Vec<typename TileType::Element, run.length> part{};
    if constexpr (run.stride == 1) {
      part = values.template part<run.length>(first);
    } else {
      HEDDLE_UNROLL
      for (int i = 0; i < run.length; ++i) part.set(i, values[first + i * run.stride]);
    }
    tile.view().store(detail::offset_in<Lanes, TileType>(corner, lane_index(), first), part);
  }
}

/// Reads one operand of an atom. `Row` is M for A and N for B.
template <class Atom, class Row, class TileType>
HEDDLE_DEVICE auto read_operand(TileType& tile, int row, int k) {
  using Lanes = decltype(operand_lanes<Atom, Row>());
  const auto corner = at<Row, dim::K>(row, k);
  if constexpr (Atom::kind == AtomKind::mma) {
    // Each eight lanes name the rows of the matrix that one register comes from.
    const int offset =
        detail::offset_in<Lanes, TileType>(corner, 0, lane_index() / 8 * 2, lane_index() % 8);
    constexpr bool transposed = Same<typename TileType::Across, Row>;
    return bit_cast<Vec<typename Atom::Input, 8>>(
        nvidia::load_matrices<transposed>(tile.view().address(offset)));
  } else {
    return read_lanes<Lanes>(tile, corner);
  }
}

}  // namespace heddle

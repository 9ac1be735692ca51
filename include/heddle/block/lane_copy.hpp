// Moves the values of one atom between a wave's registers and a tile in shared memory.
#pragma once

#include "heddle/arch/atom.hpp"
#include "heddle/arch/spaces.hpp"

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
        elements_in<typename TileType::Element>(16));

/// Where this lane's value lies, for an atom that starts at `corner + step`. The
/// value and the step should be constants once loops are unrolled.
template <class Lanes, class TileType, class Corner, class Step>
HEDDLE_DEVICE auto* address_in(TileType& tile, const Corner& corner, const Step& step, int value) {
  using X = typename TileType::Across;
  using Y = typename TileType::Down;
  return tile.address(get<X>(corner) + place_of<X, Lanes>(lane_index(), 0),
                      get<Y>(corner) + place_of<Y, Lanes>(lane_index(), 0),
                      get_or_zero<X>(step) + place_of<X, Lanes>(0, value),
                      get_or_zero<Y>(step) + place_of<Y, Lanes>(0, value));
}
}  // namespace detail

/// Reads with the widest loads that the lanes' layout allows.
template <class Lanes, class TileType, class Corner, class Step = decltype(at<>())>
HEDDLE_DEVICE auto read_lanes(TileType& tile, const Corner& corner, const Step& step = {}) {
  constexpr detail::Run run = detail::run_in<Lanes, TileType>;
  const auto read = [&](int first) HEDDLE_INLINE {
    return Shared::load<Vec<typename TileType::Element, run.length>>(
        detail::address_in<Lanes>(tile, corner, step, first));
  };
  // Two runs of 16-bit values are transposed together, by one instruction for each word.
  constexpr bool paired =
      sizeof(typename TileType::Element) == 2 && run.stride > 1 && run.length > 1;
  Vec<typename TileType::Element, values_of<Lanes>> values{};
  HEDDLE_UNROLL
  for (int first = 0; first < values_of<Lanes>; first += paired ? 2 : 1) {
    if (!run.starts_at(first)) continue;
    const auto part = read(first);
    if constexpr (run.stride == 1) {
      values.set_part(first, part);
    } else if constexpr (paired) {
      const auto next = read(first + 1);
      HEDDLE_UNROLL
      for (int i = 0; i < run.length; ++i) {
        values.words[(first + i * run.stride) / 2] =
            arch::permute_bytes(part.words[i / 2], next.words[i / 2], i % 2 == 0 ? 0x5410 : 0x7632);
      }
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
    Shared::store(detail::address_in<Lanes>(tile, corner, at<>(), first), part);
  }
}

/// Reads one operand of the atom that starts at `wave_row + row` and `k`. `Row` is M for A and N
/// for B. In place of a tile there may be anything else with a member `read` (see coded_tiles.hpp).
template <class Atom, class Row, class TileType>
HEDDLE_DEVICE auto read_operand(TileType& tile, int wave_row, int row, int k) {
  using Lanes = decltype(operand_lanes<Atom, Row>());
  const auto corner = at<Row, dim::K>(wave_row, 0), step = at<Row, dim::K>(row, k);
  if constexpr (!requires { typename TileType::Element; }) {
    return tile.template read<Atom>(wave_row, row, k);
  } else if constexpr (Atom::kind == AtomKind::mma && !Same<typename Atom::Input, f64>) {
    using X = typename TileType::Across;
    using Y = typename TileType::Down;
    constexpr bool transposed = Same<X, Row>;
    static_assert(!transposed || Atom::per_word == 2,
                  "heddle: ldmatrix transposes only 16-bit operands");
    Vec<u32, values_of<Lanes> / Atom::per_word> words;
    HEDDLE_UNROLL
    for (int first = 0; first < words.size; first += 4) {
      // Each eight lanes name the rows of the matrix that one register comes from.
      const int value = lane_index() / 8 * Atom::per_word, after = first * Atom::per_word;
      const auto* address = tile.address(
          get<X>(corner) + place_of<X, Lanes>(0, value),
          get<Y>(corner) + place_of<Y, Lanes>(0, value) + lane_index() % 8,
          get<X>(step) + place_of<X, Lanes>(0, after), get<Y>(step) + place_of<Y, Lanes>(0, after));
      words.set_part(first, nvidia::load_matrices<transposed>(address));
    }
    return bit_cast<Vec<typename TileType::Element, values_of<Lanes>>>(words);
  } else {
    return read_lanes<Lanes>(tile, corner, step);
  }
}

}  // namespace heddle

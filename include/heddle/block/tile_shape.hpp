// The sizes of tiles, as plain values that the host computes with too.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// The part of a GEMM that one block multiplies in one step.
struct TileShape {
  int m = 0;
  int n = 0;
  int k = 0;
  constexpr bool operator==(const TileShape&) const = default;
};

/// So many things along M by so many along N.
struct Grid {
  int m = 0;
  int n = 0;
  HEDDLE_FUNCTION constexpr int count() const { return m * n; }
  constexpr bool operator==(const Grid&) const = default;
};

/// A swizzle repeats after this many bytes at most, and the hardware applies it to addresses.
inline constexpr int tile_alignment = 1024;

/// The width in bytes of the slabs that a tile with rows of `row_bytes` is cut into.
HEDDLE_FUNCTION constexpr int slab_span(i64 row_bytes) { return power_of_two_in(row_bytes, 128); }

/// A wave stores its sums in pieces one atom high and, if it has as many, 128 bytes wide.
HEDDLE_FUNCTION constexpr int piece_width(int wave_columns, int atom_columns, int element_bytes) {
  int width = atom_columns;
  while (width < wave_columns && width * element_bytes < 128) width *= 2;
  return width;
}

}  // namespace heddle

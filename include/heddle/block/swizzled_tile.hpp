// The layout of a matrix in shared memory that every reader and writer takes without bank
// conflicts.
#pragma once

#include "heddle/block/tile.hpp"
#include "heddle/block/tile_shape.hpp"

namespace heddle {

/// The contiguous dimension X is cut into slabs up to 128 bytes wide. A slab's rows follow each
/// other, with their 16-byte chunks swizzled. On NVIDIA this is what TMA writes and wgmma reads.
template <class T, class X, class Y, int Width, int Height>
HEDDLE_FUNCTION constexpr auto swizzled() {
  struct Slab;
  struct InSlab;
  constexpr int span = slab_span(Width * sizeof(T));
  constexpr Int<span / sizeof(T)> across;
  constexpr Int<describe(build_target).shared_banks * 4 / span> rows_per_line;
  return packed<Slab, Y, InSlab>(Int<Width>{} / across, Int<Height>{}, across) |
         swizzle<InSlab, Y>(Int<16 / sizeof(T)>{}, rows_per_line) | merge<X, Slab, InSlab>();
}

template <class T, class X, class Y, int Width, int Height>
struct SwizzledTile : Tile<T, decltype(swizzled<T, X, Y, Width, Height>()), tile_alignment> {
  using Across = X;
  using Down = Y;
  static constexpr int width = Width, height = Height;
  static constexpr int span = slab_span(Width * sizeof(T));
  static constexpr int slab_width = span / sizeof(T);
  static constexpr int slab_bytes = span * Height;
};

/// A tile of `Rows` x `Columns` that is contiguous along `Column` or, if not `RowMajor`, along
/// `Row`.
template <class T, class Row, class Column, int Rows, int Columns, bool RowMajor>
using MatrixTile = Choose<RowMajor, SwizzledTile<T, Column, Row, Columns, Rows>,
                          SwizzledTile<T, Row, Column, Rows, Columns>>;

}  // namespace heddle

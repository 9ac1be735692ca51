// The layout of a matrix in shared memory that every reader and writer takes without bank
// conflicts.
#pragma once

#include "heddle/block/tile.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/descriptor/gemm_dims.hpp"

namespace heddle {

/// The width in bytes of a slab: at most one line of the banks.
HEDDLE_FUNCTION constexpr int span_for(int row_bytes) {
  return power_of_two_in(row_bytes, describe(build_target).shared_banks * 4);
}

/// The contiguous dimension X is cut into slabs. A slab's rows follow each other, with their
/// 16-byte chunks swizzled. On NVIDIA this is what TMA writes and wgmma reads.
template <class T, class X, class Y, int Width, int Height>
HEDDLE_FUNCTION constexpr auto swizzled() {
  struct Slab;
  struct InSlab;
  constexpr TargetInfo chip = describe(build_target);
  constexpr int span = span_for(Width * bits_of<T> / 8);
  // Where K goes down, AMD's lanes read along rows, in groups that lie eight rows apart. Exchanging
  // halves is then enough, and lets one address serve all of a lane's reads.
  // It also suits the order in which 64 banks serve an MFMA's reads of short rows.
  constexpr bool by_halves = (chip.vendor == Vendor::amd && Same<Y, dim::K>) ||
                             (chip.shared_banks == 64 && span == 64 && sizeof(T) == 2);
  constexpr Int<elements_in<T>(by_halves ? greater(span / 2, 16) : 16)> chunk;
  constexpr Int<by_halves ? 8 : chip.shared_banks * 4 / span> period;
  constexpr Int<elements_in<T>(span)> across;
  return packed<Slab, Y, InSlab>(Int<Width>{} / across, Int<Height>{}, across) |
         swizzle<InSlab, Y>(chunk, period) | merge<X, Slab, InSlab>();
}

template <class T, class X, class Y, int Width, int Height>
struct SwizzledTile : Tile<T, decltype(swizzled<T, X, Y, Width, Height>()), tile_alignment> {
  using Across = X;
  using Down = Y;
  static constexpr int width = Width, height = Height;
  static constexpr int span = span_for(Width * bits_of<T> / 8);
  static constexpr int slab_width = elements_in<T>(span);
  static constexpr int slab_bytes = span * Height;

  /// Where `(x + dx, y + dy)` lies. Whole slabs and whole periods of the swizzle are added last, so
  /// that a constant step becomes an instruction's immediate offset.
  HEDDLE_FUNCTION T* address(int x, int y, int dx, int dy) {
    constexpr int period = describe(build_target).vendor == Vendor::amd ? 16 : 8;
    constexpr typename SwizzledTile::Layout layout;
    T* near = this->view().address(layout.offset(at<X, Y>(x + dx % slab_width, y + dy % period)));
    return near + layout.offset(at<X, Y>(dx - dx % slab_width, dy - dy % period)) /
                      ceil_div(8, bits_of<T>);
  }
};

/// The same without slabs or a swizzle, for a few long rows.
template <class T, class X, class Y, int Width, int Height>
struct PlainTile : Tile<T, decltype(packed<Y, X>(Int<Height>{}, Int<Width>{})), tile_alignment> {
  using Across = X;
  using Down = Y;
  static constexpr int width = Width, height = Height, slab_width = Width;

  HEDDLE_FUNCTION T* address(int x, int y, int dx, int dy) {
    return &this->storage[y * Width + x] + (dy * Width + dx);
  }
};

/// A tile of `Rows` x `Columns` that is contiguous along `Column` or, if not `RowMajor`, along
/// `Row`.
template <class T, class Row, class Column, int Rows, int Columns, bool RowMajor>
using MatrixTile = Choose<RowMajor, SwizzledTile<T, Column, Row, Columns, Rows>,
                          SwizzledTile<T, Row, Column, Rows, Columns>>;

}  // namespace heddle

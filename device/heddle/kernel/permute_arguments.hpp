// The arguments of the permuting kernel, and the values that select among its instances.
#pragma once

#include "heddle/core/divisor.hpp"
#include "heddle/kernel/strided_arguments.hpp"

namespace heddle {

struct PermuteForm {
  static constexpr int threads = 256;
  int from_bytes = 4;  ///< of an element
  int to_bytes = 4;
  int load = 1;  ///< the elements of one access
  int store = 1;
  /// With 4, a thread gathers words of bytes, and transposes them into so many stores.
  int rows = 1;
  /// Tiles are a quarter of the size, for a tensor so small that a thread's set-up is most of its
  /// time.
  bool brief = false;

  /// The elements of a tile that one thread moves.
  HEDDLE_FUNCTION constexpr int each() const {
    const int most = lesser(64 / greater(from_bytes, to_bytes), 16 * lesser(load, store));
    return greater(brief ? most / 4 : most, greater(load, store));
  }
  HEDDLE_FUNCTION constexpr int capacity() const { return threads * each(); }
};

/// A tile's dimensions in the order in which threads read it, or write it.
struct TileWalk {
  struct Axis {
    Divisor extent;
    int place_stride = 0;  ///< in shared memory, where the tile lies in the order of reading
    i64 stride = 0;
    int edge_weight = 0;  ///< 1 or 2^16 for the two dimensions that an edge may cut
    int filled = 0;       ///< the positions that the tensor has
  };
  static constexpr int max_rank = 8;
  int rank = 0;
  Axis axes[max_rank] = {};
};

/// A dimension of the grid of tiles.
struct TileCount {
  Divisor count;
  int last_extent = 0;  ///< of its last tile
  i64 from_stride = 0;
  i64 to_stride = 0;
};

struct PermuteArguments {
  static constexpr int max_rank = 18;
  const void* from = nullptr;
  void* to = nullptr;
  Scales scales;
  u64 filler = 0;  ///< eight bytes of what stands for the positions that `from` lacks
  int tiles = 0;
  i64 row_stride = 0;  ///< from one of those stores to the next
  int swizzle_shift = 0;
  int rank = 0;
  TileWalk reading;
  TileWalk writing;
  TileCount grid[max_rank] = {};  ///< the two that an edge may cut come first
};

/// Spreads the 16-byte chunks that a wave gathers from over the banks.
HEDDLE_FUNCTION constexpr u32 swizzled_byte(u32 byte, int shift) {
  return byte ^ (byte >> shift & 0x70);
}

}  // namespace heddle

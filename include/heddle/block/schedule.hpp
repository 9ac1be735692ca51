// A schedule hands each block its pieces of work. Plain, persistent, split and grouped launches
// differ in this alone.
#pragma once

#include "heddle/block/coding.hpp"
#include "heddle/block/grouping.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/core/divisor.hpp"
#include "heddle/thread/position.hpp"

namespace heddle {

/// One tile of the output, and the range of K to sum for it.
struct Work {
  Position corner;
  int k = 0;
  int split = 0;
  // What lies inside the problem. A block that only completes a cluster has no rows or no columns.
  int rows = 0;
  int columns = 0;
  int depth = 0;

  /// The same work, with K counted as a tensor stores it.
  template <DepthMap Map>
  HEDDLE_FUNCTION constexpr Work stored() const {
    return {corner, Map(k), split, rows, columns, Map(depth)};
  }
};

/// Takes a flat batch number apart.
struct Batches {
  Divisor first;
  Divisor second;

  HEDDLE_FUNCTION constexpr Position position(int flat) const {
    const int rest = first.quotient(flat);
    return {.batch = first.remainder(flat),
            .batch1 = second.remainder(rest),
            .batch2 = second.quotient(rest)};
  }
};

/// What the host prepares. A unit is the work of one cluster. Units count down a strip of tiles,
/// across it, through the strips, and through the batch, so that blocks which run together cover a
/// near-square patch and share their operands in L2. Each `run` of tiles is repeated for each
/// split.
struct Schedule {
  int m = 0;
  int n = 0;
  int k = 0;
  int units = 0;
  int tile_columns = 0;
  Divisor cluster_blocks;  ///< those that share loads; their ranks count down the cluster first
  Divisor cluster_rows;
  int cluster_columns = 1;
  int clusters = 0;  ///< in the grid
  Divisor run;
  Divisor splits;
  int steps_per_split = 0;
  int longer_splits = 0;  ///< so many of the first splits take one step more
  Divisor per_batch;      ///< cluster tiles in one matrix
  Divisor per_strip;
  Divisor strip_rows;
  Divisor last_strip_rows;
  int whole_strips = 0;
  int tiles_across = 0;
  Batches batches;
  int groups = 0;
  const int* group_sizes = nullptr;
};

}  // namespace heddle

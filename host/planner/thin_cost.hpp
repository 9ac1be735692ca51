// How long the thin GEMM should take with one layout of its threads.
#pragma once

#include <string>

#include "planner/normal_form.hpp"

namespace heddle::planner {

struct ThinLayout {
  TileShape patch;
  int team_bits = 0;  ///< as in TeamLaunch
  int spacing_bits = 0;
  int splits = 1;
};

/// What a layout needs to know of a GEMM.
class ThinProblem {
 public:
  explicit ThinProblem(const NormalGemm& g);

  const GemmExtents& extents() const { return extents_; }
  bool row_major() const { return row_major_; }
  /// A patch's extent along the output's contiguous dimension.
  int line_length(TileShape patch) const { return row_major_ ? patch.n : patch.m; }
  /// Those that cover the output of the whole batch.
  i64 patches(TileShape patch) const;
  Partials partials(int splits) const { return {extents_, splits, row_major_, sum_}; }
  /// With the splits as the last batch dimension.
  TeamLaunch launch(const ThinLayout& layout) const;
  /// The longest vector along K of either operand.
  int depth_vector() const;
  Alignment alignment(TileShape patch) const;
  /// Those that one patch of both operands is loaded into.
  int load_registers(TileShape patch) const;
  /// Of each split but the last. It holds whole turns of the team.
  i64 split_depth(const ThinLayout& layout) const;
  int in_flight(const ThinLayout& layout) const;

  struct Estimate {
    double processor_us = 0;
    double memory_us = 0;
    double latency_us = 0;
    double reduction_us = 0;

    double total_us() const { return processor_us + memory_us + latency_us + reduction_us; }
  };
  Estimate estimate(const ThinLayout& layout, int processors) const;

 private:
  /// A matrix, with the bytes from one row, column and matrix to the next.
  struct Access {
    Access(const Matrix& matrix, const GemmExtents& extents);
    UnitStride unit;
    int vector;
    int element;
    int window_rank;
    double row_step = 0, column_step = 0, batch_step = 0;
    double bytes;
  };
  /// So many threads' different patches along M, N and the batch, and members of a team.
  struct Spread {
    double m, n, matrices, members;
  };
  Spread spread(const ThinLayout& layout, int threads) const;
  i64 steps(const ThinLayout& layout) const;

  GemmExtents extents_;
  bool row_major_;
  Number sum_;
  Access a_, b_, c_;
  double epilogue_cycles_;
  int added_matrices_;
};

std::string to_string(const ThinProblem::Estimate& estimate);

}  // namespace heddle::planner

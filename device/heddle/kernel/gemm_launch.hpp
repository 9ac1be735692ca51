// What the host prepares for a GEMM kernel besides its views.
#pragma once

#include "heddle/block/schedule.hpp"
#include "heddle/block/tma_operand.hpp"

namespace heddle {

struct GemmLaunch {
  TmaOperand a;
  TmaOperand b;
  Schedule schedule;
  int first_row_ranks = 1;  ///< a bit for each block in the first row of a cluster
  /// The steps from one piece of a finished tile leaving to the next.
  int store_interval = 1;
  /// The output's vectors are aligned.
  bool output_aligned = false;
  TmaOperand side{};
};

/// The same for a kernel in which a team of threads shares the sums of each patch of the output.
/// Patches count along the lines, which follow the output's contiguous dimension.
struct TeamLaunch {
  static constexpr int threads = 128;
  int team_bits = 0;     ///< a team has 2^this threads
  int spacing_bits = 0;  ///< they lie 2^this apart, and those between have the next patches
  int patches = 0;
  int line_length = 0;
  int lines = 0;
  Divisor across;
  Divisor down;
  Batches batches;
  bool output_aligned = false;
  /// Partial sums lie packed as [split][patch], each a vector of 16 bytes.
  const void* partials = nullptr;
  int splits = 1;
};

}  // namespace heddle

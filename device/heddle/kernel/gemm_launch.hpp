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

/// The same for the kernel that adds up partial sums in the workspace. They lie packed as
/// [split][batch][line][vector], where lines run along the output's contiguous dimension.
struct ReductionLaunch {
  static constexpr int threads = 128;
  const void* partials = nullptr;
  int splits = 0;
  int vectors = 0;    ///< of 16 bytes, in one split
  int team_bits = 0;  ///< 2^this lanes share each vector
  int line_length = 0;
  Divisor vectors_per_line;
  Divisor lines;
  Batches batches;
  bool output_aligned = false;
};

}  // namespace heddle

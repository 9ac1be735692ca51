// How a kernel is launched, as plain data.
#pragma once

#include "heddle/arch/target.hpp"
#include "heddle/core/integer.hpp"

namespace heddle {

/// A cudaStream_t or hipStream_t. Null is the default stream; the emulator ignores it.
using Stream = void*;

/// Grids, blocks and clusters have one dimension.
struct LaunchShape {
  int blocks = 1;
  int threads = 1;
  int shared_bytes = 0;
  int cluster = 1;  ///< consecutive blocks that run together; divides `blocks`
  /// The kernel calls `arch::wait_for_earlier_kernels` before it touches global memory, so it may
  /// start while the one before it still runs. Ignored where the target cannot do that.
  bool starts_early = false;
};

/// Blocks that start early pile up on the processors that are free first. Asking for more shared
/// memory gives each processor only its share of a small grid. That memory comes out of L1, so a
/// kernel that reads through L1 leaves `most_each` low.
constexpr LaunchShape spread_evenly(LaunchShape shape, Target target, int processors,
                                    int most_each = 2) {
  const int each = ceil_div(shape.blocks, processors);
  if (describe(target).tma && each >= 1 && each <= most_each)
    shape.shared_bytes = greater(shape.shared_bytes, describe(target).shared_bytes() / (each + 1));
  return shape;
}

}  // namespace heddle

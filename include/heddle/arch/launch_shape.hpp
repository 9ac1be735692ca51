// How a kernel is launched, as plain data.
#pragma once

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

}  // namespace heddle

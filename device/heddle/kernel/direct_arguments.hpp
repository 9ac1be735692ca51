// The arguments of the direct convolution, and the values that select among its instances.
#pragma once

#include "heddle/kernel/strided_arguments.hpp"

namespace heddle {

/// What a thread covers along an axis in each of its steps. With several taps, the stride is known
/// and the dilation is 1, so that neighbouring places share their loads.
struct DirectAxis {
  int places = 1;
  int taps = 1;
  int stride = 1;
  int steps = 1;
  int margin = 0;  ///< so many positions at each end of the span may lie outside the image
  HEDDLE_FUNCTION constexpr int span() const { return (places - 1) * stride + taps; }
};

/// A thread's unit is some groups of one channel and one filter, or some filters of one group.
struct DirectForm {
  static constexpr int threads = 128;
  Number number = Number::f16;
  int groups = 1;
  int filters = 1;
  int channels = 1;  ///< of one step
  int channel_steps = 1;
  DirectAxis z{}, y{}, x{};
  int blocks_per_processor = 1;

  HEDDLE_FUNCTION constexpr int steps() const {
    return z.steps * y.steps * x.steps * channel_steps;
  }
  /// Of one step, in whole vectors.
  HEDDLE_FUNCTION constexpr int weights() const {
    return round_up(groups * filters * channels * y.taps * x.taps, 4);
  }
  /// An odd number of vectors apart, the lanes' weights fall in different banks.
  HEDDLE_FUNCTION constexpr int lane_pitch() const {
    return steps() * weights() | per_16_bytes(sum_of(number));
  }
};

/// A block has some units, its lanes, and takes a run of patches for each. All windows have rank 3.
struct DirectArguments {
  Window source;
  Window second;  ///< the filters, or for their gradient, the pixels
  const void* source_data = nullptr;
  const void* second_data = nullptr;
  int filters = 0;  ///< of one group
  int units = 0;
  Divisor lanes, lane_sets;
  Divisor filter_units;  ///< of one group
  int patches = 0;
  int patches_per_block = 0;
  Divisor patch_counts[3];
  /// Its rows are x, its columns all channels, and its batches y, z and the image. The gradient of
  /// the filters goes here as partial sums, with the batches group and split.
  StridedMatrix c;
  EpilogueArguments epilogue;
};

}  // namespace heddle

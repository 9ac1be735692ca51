// The geometry under which a tensor of a convolution is a matrix, as plain values.
#pragma once

#include "heddle/core/divisor.hpp"

namespace heddle {

/// What the matrix's two dimensions, its lines and its columns, run through.
enum class WindowKind {
  none,
  patches,  ///< (image, places) by (taps, channel)
  filters,  ///< image by (taps, channel)
  pixels,   ///< (image, places) by channel
};

struct WindowForm {
  WindowKind kind = WindowKind::none;
  int rank = 0;
  bool transposed = false;  ///< the lines are the matrix's columns
  constexpr bool operator==(const WindowForm&) const = default;
};

/// A position along it is first + place * stride + tap * dilation. Those outside the extent are
/// padding.
struct WindowAxis {
  Divisor places{};
  Divisor taps{};
  int extent = 1;
  int first = 0;
  int stride = 1;
  int dilation = 1;
  i64 pitch = 0;  ///< in elements
};

struct Window {
  static constexpr int max_rank = 3;
  Divisor images{};
  Divisor tap_columns{};  ///< the channels, and the padding that fills a tap's last tile
  int channels = 1;       ///< of one group
  int groups = 1;
  i64 image_pitch = 0;
  i64 channel_pitch = 0;
  i64 group_pitch = 0;
  WindowAxis axes[max_rank] = {};  ///< the slowest first
};

}  // namespace heddle

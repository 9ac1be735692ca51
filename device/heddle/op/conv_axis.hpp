// What a convolution is asked for, besides its tensors.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// Of y = conv(x, w). Each pass reads two of the three tensors and writes the third.
enum class ConvPass {
  forward,          ///< writes y
  backward_data,    ///< writes x; it is also the transposed convolution
  backward_weight,  ///< writes w
};

/// One spatial axis.
struct ConvAxis {
  int stride = 1;
  int before = 0;  ///< the padding
  int after = before;
  int dilation = 1;

  constexpr bool valid() const { return stride > 0 && dilation > 0 && before >= 0 && after >= 0; }
  constexpr i64 padded(i64 extent) const { return extent + before + after; }
  constexpr i64 covered_by(i64 taps) const { return (taps - 1) * dilation + 1; }
  /// The extent of y, if the filter fits.
  constexpr i64 places(i64 extent, i64 taps) const {
    return (padded(extent) - covered_by(taps)) / stride + 1;
  }
};

}  // namespace heddle

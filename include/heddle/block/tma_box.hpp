// Which box of a tensor map holds a part of a matrix.
#pragma once

#include "heddle/block/tma_operand.hpp"
#include "heddle/descriptor/window.hpp"
#include "heddle/thread/position.hpp"

namespace heddle {

template <int Rank>
struct TmaBox {
  int corner[Rank];
  nvidia::TapOffsets taps;
};

/// `x` counts along the contiguous dimension and `y` along the other.
HEDDLE_DEVICE TmaBox<5> box_at(const TmaOperand& operand, int x, int y, const Position& at) {
  const int* steps = operand.batch_steps;
  return {{x, y, at.batch * steps[0], at.batch1 * steps[1], at.batch2 * steps[2]}, {}};
}

/// The map of patches has the channel, the axes from the fastest on, and the image. That of filters
/// has the contiguous one of channel and image, the other, and then the axes.
template <WindowForm Form, bool ChannelFirst>
HEDDLE_DEVICE TmaBox<Form.rank + 2> box_at(const TmaOperand& operand, const Window& window, int x,
                                           int y, int group) {
  constexpr bool of_patches = Form.kind == WindowKind::patches;
  constexpr int past_every_channel = 1 << 30;
  TmaBox<Form.rank + 2> box{};
  const int column = ChannelFirst ? x : y;
  int line = ChannelFirst ? y : x, tap = window.tap_columns.quotient(column);
  HEDDLE_UNROLL
  for (int i = 0; i < Form.rank; ++i) {
    const WindowAxis& axis = window.axes[Form.rank - 1 - i];
    const int offset = axis.taps.remainder(tap) * axis.dilation;
    tap = axis.taps.quotient(tap);
    if constexpr (of_patches) {
      box.corner[1 + i] = axis.first + axis.places.remainder(line) * axis.stride;
      box.taps.along[i] = static_cast<u16>(offset);
      line = axis.places.quotient(line);
    } else {
      box.corner[2 + i] = axis.first + offset;
    }
  }
  box.corner[ChannelFirst ? 0 : 1] =
      tap > 0 ? past_every_channel : window.tap_columns.remainder(column);
  box.corner[of_patches ? Form.rank + 1 : ChannelFirst ? 1 : 0] = line;
  box.corner[0] += group * operand.batch_steps[0];
  if constexpr (!of_patches) box.corner[1] += group * operand.batch_steps[1];
  return box;
}

}  // namespace heddle

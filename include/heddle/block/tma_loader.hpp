// The TMA loader: one thread has the copy engine load a tile, a box for each slab.
#pragma once

#include "heddle/arch/spaces.hpp"
#include "heddle/block/schedule.hpp"
#include "heddle/block/tma_operand.hpp"
#include "heddle/descriptor/window_views.hpp"

namespace heddle {

/// Several blocks of a cluster may need the same tile. Each loads its part of the rows for all.
/// The tensor map describes the view, unless that has a window.
template <class TileType, class Row, class V = decltype(at<>())>
class TmaLoader {
  static constexpr bool k_major = Same<typename TileType::Across, dim::K>;
  static constexpr WindowForm form = window_form_of<V>;
  static constexpr bool im2col = form.kind == WindowKind::patches;
  static constexpr int rank = form.rank > 0 ? form.rank + 2 : 5;

 public:
  /// This block is number `part` of those whose ranks are the bits of `sharers`.
  HEDDLE_DEVICE TmaLoader(const TmaOperand& operand, int part, u32 sharers, const V& source = {})
      : operand_(operand),
        source_(source),
        first_row_(part * operand.box_height),
        sharers_(sharers) {
    if constexpr (describe(build_target).tma) nvidia::tma_prefetch_map(&operand.map);
  }

  HEDDLE_DEVICE bool shared() const { return (sharers_ & (sharers_ - 1)) != 0; }

  /// `multicast` equals `shared()`, and should be a constant.
  HEDDLE_DEVICE void fill(TileType& tile, const Work& work, int k, nvidia::Mbarrier* full,
                          bool multicast) const {
    for_each_box(work, k, [&](int slab, const auto& box) {
      auto* to = tile.view().address((slab * TileType::height + first_row_) * TileType::slab_width);
      nvidia::tma_load<rank, im2col>(to, &operand_.map, box.corner, full, operand_.hint, multicast,
                                     static_cast<u16>(sharers_), box.taps);
    });
  }

  /// Brings the work's first tiles into L2, which is safe while an earlier kernel still writes
  /// them.
  HEDDLE_DEVICE void prefetch(const Work& work) const {
    constexpr int tile_depth = k_major ? TileType::width : TileType::height;
    HEDDLE_NO_UNROLL
    for (int k = 0; k < lesser(operand_.prefetch_depth, work.depth); k += tile_depth) {
      for_each_box(work, work.k + k, [&](int, const auto& box) {
        nvidia::tma_prefetch<rank, im2col>(&operand_.map, box.corner, box.taps);
      });
    }
  }

 private:
  struct Box {
    int corner[rank];
    nvidia::TapOffsets taps;
  };

  /// Its `x` counts along the contiguous dimension, and `y` along the other.
  template <class Body>
  HEDDLE_DEVICE void for_each_box(const Work& work, int k, Body body) const {
    const Position& at = work.corner;
    const int row = Same<Row, dim::M> ? at.m : at.n;
    HEDDLE_UNROLL
    for (int slab = 0; slab < TileType::width / TileType::slab_width; ++slab) {
      // The map of a 4-bit operand counts bytes.
      constexpr int shift = bits_of<typename TileType::Element> == 4 ? 1 : 0;
      const int x = ((k_major ? k : row) + slab * TileType::slab_width) >> shift,
                y = (k_major ? row : k) + first_row_;
      if constexpr (form.kind == WindowKind::none) {
        const int* steps = operand_.batch_steps;
        body(slab,
             Box{{x, y, at.batch * steps[0], at.batch1 * steps[1], at.batch2 * steps[2]}, {}});
      } else {
        body(slab, box_in_window(x, y, at.batch));
      }
    }
  }

  /// The map of patches has the channel, the axes from the fastest on, and the image. That of
  /// filters has the contiguous one of channel and image, the other, and then the axes.
  HEDDLE_DEVICE Box box_in_window(int x, int y, int group) const {
    constexpr bool channel_first = im2col || k_major;
    const Window& window = source_.window;
    constexpr int past_every_channel = 1 << 30;
    Box box{};
    const int column = channel_first ? x : y;
    int line = channel_first ? y : x, tap = window.tap_columns.quotient(column);
    HEDDLE_UNROLL
    for (int i = 0; i < form.rank; ++i) {
      const WindowAxis& axis = window.axes[form.rank - 1 - i];
      const int offset = axis.taps.remainder(tap) * axis.dilation;
      tap = axis.taps.quotient(tap);
      if constexpr (im2col) {
        box.corner[1 + i] = axis.first + axis.places.remainder(line) * axis.stride;
        box.taps.along[i] = static_cast<u16>(offset);
        line = axis.places.quotient(line);
      } else {
        box.corner[2 + i] = axis.first + offset;
      }
    }
    box.corner[channel_first ? 0 : 1] =
        tap > 0 ? past_every_channel : window.tap_columns.remainder(column);
    box.corner[im2col ? form.rank + 1 : channel_first ? 1 : 0] = line;
    box.corner[0] += group * operand_.batch_steps[0];
    if constexpr (!im2col) box.corner[1] += group * operand_.batch_steps[1];
    return box;
  }

  const TmaOperand& operand_;
  V source_;
  int first_row_;
  u32 sharers_;
};

}  // namespace heddle

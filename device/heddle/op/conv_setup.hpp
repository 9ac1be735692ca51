// The windows under which each pass of a convolution is a GEMM. The device op and the runtime both
// use them.
#pragma once

#include <numeric>

#include "heddle/op/conv_axis.hpp"
#include "heddle/op/operand_access.hpp"

namespace heddle {

/// Its dimensions are the image or filter, the channel, and the axes.
struct ConvTensor {
  static constexpr int max_rank = 2 + Window::max_rank;
  i64 extents[max_rank] = {};
  i64 strides[max_rank] = {};
  i64 group_stride = 0;
};

/// A tensor as a matrix, which starts `offset` elements on.
struct WindowedTensor {
  Window window{};
  i64 offset = 0;
};

/// One GEMM. Backward-weight sums over the lines of the patches and the pixels to get the filters.
/// The other passes sum over the columns of the patches and the filters to get the pixels.
struct ConvPiece {
  WindowedTensor patches, filters, pixels;

  void pad_taps(int columns) {
    patches.window.tap_columns = filters.window.tap_columns = Divisor(columns);
  }
};

/// The extents are those of one group, and agree with each other.
struct ConvShape {
  /// Each position, padding included, and each count of lines or columns is a 32-bit index.
  static constexpr i64 longest = i64{1} << 30;
  static constexpr i64 most_pieces = 4096;

  ConvPass pass = ConvPass::forward;
  int rank = 0;
  int groups = 1;
  ConvAxis axes[Window::max_rank] = {};
  ConvTensor x{}, w{}, y{};

  /// Calls `take` with each piece. It stops, and returns false, after `most_pieces`.
  template <class Take>
  bool for_each_piece(Take take) const {
    const bool reversed = pass == ConvPass::backward_data;
    ConvPiece piece{whole(reversed ? y : x), whole(w, reversed), whole(reversed ? x : y)};
    for (int i = 0; i < rank; ++i) {
      WindowAxis &patch = piece.patches.window.axes[i], &filter = piece.filters.window.axes[i];
      patch.places = piece.pixels.window.axes[i].places =
          Divisor(piece.pixels.window.axes[i].extent);
      patch.taps = filter.taps = Divisor(filter.extent);
      patch.first = -axes[i].before;
      patch.stride = axes[i].stride;
      patch.dilation = axes[i].dilation;
    }
    i64 room = most_pieces;
    return for_each_phase(piece, reversed ? 0 : rank, room, take);
  }

 private:
  WindowedTensor whole(const ConvTensor& tensor, bool exchanged = false) const {
    const int image = exchanged ? 1 : 0, channel = 1 - image;
    const auto channels = static_cast<int>(tensor.extents[channel]);
    Window window{Divisor(static_cast<int>(tensor.extents[image])),
                  Divisor(channels),
                  channels,
                  groups,
                  tensor.strides[image],
                  tensor.strides[channel],
                  tensor.group_stride};
    for (int i = 0; i < rank; ++i) {
      window.axes[i].extent = static_cast<int>(tensor.extents[2 + i]);
      window.axes[i].pitch = tensor.strides[2 + i];
    }
    return {window};
  }

  /// The positions of x that are equal modulo the stride are reached by the same taps. Each such
  /// phase is a convolution of y at stride 1 with those taps in reverse, so no zero is multiplied.
  template <class Take>
  bool for_each_phase(const ConvPiece& all, int i, i64& room, Take& take) const {
    if (i == rank || taps_in(all.patches.window) == 0) return room-- > 0 && (take(all), true);
    const ConvAxis axis = axes[i];
    const int common = std::gcd(axis.stride, axis.dilation), period = axis.stride / common;
    const auto extent = static_cast<int>(x.extents[2 + i]),
               taps = static_cast<int>(w.extents[2 + i]);
    for (int phase = 0; phase < lesser(axis.stride, extent); ++phase) {
      const auto reach = [&](int tap) { return phase + axis.before - tap * axis.dilation; };
      int tap = 0;
      while (tap < taps && reach(tap) % axis.stride != 0) ++tap;
      const int count = ceil_div(taps - tap, period), last = count - 1;
      const Divisor places(ceil_div(extent - phase, axis.stride));

      ConvPiece piece = all;
      WindowAxis &patch = piece.patches.window.axes[i], &filter = piece.filters.window.axes[i],
                 &pixel = piece.pixels.window.axes[i];
      piece.pixels.offset += phase * pixel.pitch;
      pixel = {.places = places, .extent = places.value(), .pitch = pixel.pitch * axis.stride};
      patch = {places, Divisor(count), patch.extent, 0, 1, axis.dilation / common, patch.pitch};
      if (count > 0) {
        patch.first = reach(tap + last * period) / axis.stride;
        piece.filters.offset += tap * filter.pitch;
      }
      filter = {{}, Divisor(count), count, last, 1, -1, filter.pitch * period};
      if (!for_each_phase(piece, i + 1, room, take)) return false;
    }
    return true;
  }
};

}  // namespace heddle

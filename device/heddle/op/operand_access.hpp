// Which loaders and vector widths a strided matrix allows, and its tensor map.
#pragma once

#include "heddle/arch/tensor_map.hpp"
#include "heddle/block/loader_kind.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/descriptor/window.hpp"

namespace heddle {

/// A batch of matrices. Dimension 0 is the contiguous one if there is any, 1 is the other, and the
/// last three are the batch's. Strides count elements. With a window, the dimensions are those of
/// the tensor beneath it, in the order of its map.
struct StridedOperand {
  static constexpr int rank = 5;
  const void* data = nullptr;
  int element_bits = 0;
  i64 extents[rank] = {1, 1, 1, 1, 1};
  i64 strides[rank] = {};
  WindowForm form{};
  Window window{};
  int channel_dimension = 0;

  bool windowed() const { return form.kind != WindowKind::none; }
  int widest() const { return 128 / element_bits; }
  i64 bytes_in(i64 elements) const { return ceil_div(elements * element_bits, 8); }
  bool contiguous() const { return strides[0] == 1 || extents[0] == 1; }
  bool broadcast(int dimension) const { return extents[dimension] <= 1 || strides[dimension] == 0; }

  /// The longest vector, up to 16 bytes, at which every row may start.
  int alignment() const {
    if (!contiguous()) return 1;
    i64 bits = reinterpret_cast<i64>(data) % 16 * 8 / element_bits;
    if (window.groups > 1) bits |= window.group_pitch;
    for (int i = 1; i < rank; ++i) bits |= extents[i] > 1 ? strides[i] : 0;
    return power_of_two_in(bits, widest());
  }
  bool aligned() const { return alignment() == widest(); }
  /// The longest that rows consist of.
  int vector_length() const {
    const bool padded = windowed() && channel_dimension == 0;
    return power_of_two_in(extents[0] | (padded ? window.tap_columns.value() : 0), alignment());
  }
  /// The longest that a matrix's rows can be written in: aligned, and spanning no gap.
  int store_length() const { return windowed() ? vector_length() : alignment(); }

  bool suits_tma() const {
    for (int i = 1; i < rank; ++i) {
      if (windowed() && extents[i] == 0) return false;
      if (extents[i] > 1 && (strides[i] < int{windowed()} || bytes_in(strides[i]) >= i64{1} << 40))
        return false;
    }
    return aligned() && extents[0] > 0 &&
           (extents[1] == 1 || (extents[1] > 1 && strides[1] >= extents[0]));
  }
  bool suits_buffer(int tile_height) const {
    return contiguous() && !windowed() && strides[1] >= 0 &&
           strides[1] < buffer_bytes / bytes_in(1) / (tile_height + 1);
  }

  /// For boxes of `span` bytes by `height`. The map of a 4-bit operand counts bytes.
  TensorMapSpec map_spec(int span, int height, bool swizzled) const {
    const int element_bytes = ceil_div(element_bits, 8);
    TensorMapSpec spec{.base = data,
                       .element_bytes = element_bytes,
                       .rank = rank,
                       .box = {span / element_bytes, height, 1, 1, 1},
                       .swizzle_bytes = swizzled && span > 16 ? span : 0};
    for (int i = 0; i < rank; ++i) {
      const bool single = i > 0 && broadcast(i);
      spec.extents[i] = single ? 1 : extents[i];
      spec.stride_bytes[i] = single ? 16 : bytes_in(strides[i]);
    }
    spec.extents[0] = bytes_in(extents[0]) / element_bytes;
    return spec;
  }
};

}  // namespace heddle

// Which loaders and vector widths a matrix with strides or a window allows, and its tensor map.
#pragma once

#include "heddle/block/loader_kind.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/block/tma_operand.hpp"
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

inline i64 taps_in(const Window& window) {
  i64 count = 1;
  for (const WindowAxis& axis : window.axes) count *= axis.taps.value();
  return count;
}

/// For a walk along the channels, or else along the lines.
inline StridedOperand operand_of(const void* data, int element_bits, WindowForm form,
                                 const Window& window, bool along_lines) {
  StridedOperand operand{
      .data = data, .element_bits = element_bits, .form = form, .window = window};
  int dimension = 0;
  const auto add = [&](i64 extent, i64 stride) {
    operand.extents[dimension] = extent;
    operand.strides[dimension++] = stride;
  };
  const bool of_filters = form.kind == WindowKind::filters;
  add(window.channels, window.channel_pitch);
  if (of_filters) add(window.images.value(), window.image_pitch);
  for (int i = form.rank - 1; i >= 0; --i) add(window.axes[i].extent, window.axes[i].pitch);
  if (!of_filters) add(window.images.value(), window.image_pitch);
  if (!along_lines) return operand;
  operand.channel_dimension = 1;
  operand.extents[0] = operand.extents[1], operand.strides[0] = operand.strides[1];
  operand.extents[1] = window.channels, operand.strides[1] = window.channel_pitch;
  // A tap shifts a row of patches by single elements.
  if (form.kind == WindowKind::patches) operand.extents[0] = 2, operand.strides[0] = 2;
  return operand;
}

/// The groups follow each other along one of the map's first two dimensions, or it is -1.
inline int grouped_dimension(const StridedOperand& operand) {
  for (int d = 0; d < (operand.form.kind == WindowKind::filters ? 2 : 1); ++d) {
    if (operand.window.groups == 1 ||
        (operand.extents[d] > 1 &&
         operand.window.group_pitch == operand.extents[d] * operand.strides[d]))
      return d;
  }
  return -1;
}

inline TensorMapSpec through_window(TensorMapSpec spec, const StridedOperand& operand) {
  spec.rank = operand.form.rank + 2;
  spec.extents[greater(grouped_dimension(operand), 0)] *= operand.window.groups;
  spec.im2col = operand.form.kind == WindowKind::patches;
  for (int i = 0; spec.im2col && i < operand.form.rank; ++i) {
    const WindowAxis& axis = operand.window.axes[operand.form.rank - 1 - i];
    spec.lower[i] = axis.first;
    spec.upper[i] = axis.first + (axis.places.value() - 1) * axis.stride + 1 - axis.extent;
    spec.steps[i + 1] = axis.stride;
  }
  return spec;
}

/// Whether each box of a tile of this depth lies within one tap, with zeros after the channels.
inline bool suits_map(const StridedOperand& operand, const TensorMapSpec& spec, int depth) {
  if (!operand.windowed()) return true;
  const Window& window = operand.window;
  const int columns = window.tap_columns.value(), grouped = grouped_dimension(operand);
  const int side = operand.channel_dimension == 0 ? spec.box[0] : depth;
  const bool meets_next_group = window.groups > 1 && grouped == operand.channel_dimension;
  if (grouped < 0 || operand.form.kind == WindowKind::pixels ||
      i64{window.groups} * columns >= 1 << 29 || (meets_next_group && columns != window.channels) ||
      (columns % side != 0 && (meets_next_group || taps_in(window) > 1)))
    return false;
  for (int i = 0; spec.im2col && i < operand.form.rank; ++i) {
    const WindowAxis& axis = window.axes[operand.form.rank - 1 - i];
    const int half = 1 << (spec.im2col_bits() - 1);
    if (lesser(spec.lower[i], spec.upper[i]) < -half ||
        greater(spec.lower[i], spec.upper[i]) >= half || axis.stride > 8 ||
        (axis.taps.value() - 1) * axis.dilation >= 2 * half)
      return false;
  }
  return true;
}

/// All but the map, which a backend encodes. An operand that `streams` is read only once.
inline TmaOperand for_tma(const StridedOperand& operand, const TensorMapSpec& spec,
                          int prefetch_depth, bool streams) {
  // Two steps share each cache line of rows that are not whole lines apart.
  const i64 row_bytes = operand.bytes_in(operand.strides[1]);
  const bool read_again =
      (spec.im2col && taps_in(operand.window) > 1) || (row_bytes > 128 && row_bytes % 128 != 0);
  TmaOperand result{.box_height = spec.box[1],
                    .prefetch_depth = prefetch_depth,
                    .hint = streams && !read_again ? CacheHint::evict_first : CacheHint::normal};
  for (int d = 0; d < 3; ++d) {
    result.batch_steps[d] = !operand.windowed()               ? int{!operand.broadcast(d + 2)}
                            : d == grouped_dimension(operand) ? static_cast<int>(operand.extents[d])
                                                              : 0;
  }
  return result;
}

}  // namespace heddle

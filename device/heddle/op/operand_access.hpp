// Which loaders and vector widths a strided matrix allows, and its tensor map.
#pragma once

#include "heddle/block/loader_kind.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/block/tma_operand.hpp"

namespace heddle {

/// A batch of matrices. Dimension 0 is the contiguous one if there is any, 1 is the other, and the
/// last three are the batch's. Strides count elements.
struct StridedOperand {
  static constexpr int rank = 5;
  const void* data = nullptr;
  int element_bytes = 0;
  i64 extents[rank] = {1, 1, 1, 1, 1};
  i64 strides[rank] = {};

  bool contiguous() const { return strides[0] == 1 || extents[0] == 1; }
  bool broadcast(int dimension) const { return extents[dimension] <= 1 || strides[dimension] == 0; }

  /// The longest vector, up to 16 bytes, at which every row may start.
  int alignment() const {
    if (!contiguous()) return 1;
    i64 bits = reinterpret_cast<i64>(data) / element_bytes;
    for (int i = 1; i < rank; ++i) bits |= extents[i] > 1 ? strides[i] : 0;
    return power_of_two_in(bits, 16 / element_bytes);
  }
  bool aligned() const { return alignment() * element_bytes == 16; }
  /// The longest that rows consist of.
  int vector_length() const { return power_of_two_in(extents[0], alignment()); }

  bool suits_tma() const {
    for (int i = 1; i < rank; ++i) {
      if (extents[i] > 1 && (strides[i] < 0 || strides[i] * element_bytes >= i64{1} << 40))
        return false;
    }
    return aligned() && extents[0] > 0 &&
           (extents[1] == 1 || (extents[1] > 1 && strides[1] >= extents[0]));
  }
  bool suits_buffer(int tile_height) const {
    return contiguous() && strides[1] >= 0 &&
           strides[1] < buffer_bytes / element_bytes / (tile_height + 1);
  }

  /// For tiles of `width` x `height`, of which each of `sharers` blocks loads a part.
  TensorMapSpec map_spec(int width, int height, int sharers) const {
    const int span = slab_span(i64{width} * element_bytes);
    TensorMapSpec spec{.base = data,
                       .element_bytes = element_bytes,
                       .rank = rank,
                       .box = {span / element_bytes, height / sharers, 1, 1, 1},
                       .swizzle_bytes = span > 16 ? span : 0};
    for (int i = 0; i < rank; ++i) {
      const bool single = i > 0 && broadcast(i);
      spec.extents[i] = single ? 1 : extents[i];
      spec.stride_bytes[i] = single ? 16 : strides[i] * element_bytes;
    }
    return spec;
  }

  /// All but the map, which a backend encodes.
  TmaOperand for_tma(const TensorMapSpec& spec, int prefetch_depth, bool streams) const {
    return {.batch_steps = {!broadcast(2), !broadcast(3), !broadcast(4)},
            .box_height = spec.box[1],
            .prefetch_depth = prefetch_depth,
            .hint = streams ? nvidia::CacheHint::evict_first : nvidia::CacheHint::normal};
  }
};

}  // namespace heddle

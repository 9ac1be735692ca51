// The description of a tensor that Hopper's copy engine (TMA) reads.
#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

/// A CUtensorMap, or the emulator's own encoding.
struct alignas(64) TensorMap {
  u64 opaque[16];
};

/// How long L2 should keep what a copy reads. The values are the hardware's policy words.
enum class CacheHint : u64 { normal = 0x1000000000000000, evict_first = 0x12F0000000000000 };

/// What a map is encoded from. Dimension 0 is innermost and has unit stride. Elements
/// outside the extents read as zero.
struct TensorMapSpec {
  static constexpr int max_rank = 5;
  const void* base = nullptr;
  int element_bytes = 0;
  int rank = 0;
  i64 extents[max_rank] = {};
  i64 stride_bytes[max_rank] = {};  ///< entry 0 is unused
  int box[max_rank] = {};
  int swizzle_bytes = 0;        ///< 0, 32, 64 or 128
  bool rounds_to_tf32 = false;  ///< its elements are f32

  /// The dimensions are then the channel, some axes and the image. A box is box[0] channels of
  /// box[1] pixels, which go by `steps` from `lower` to before the extent plus `upper`, and on into
  /// the next row and image.
  bool im2col = false;
  int lower[max_rank - 2] = {};
  int upper[max_rank - 2] = {};
  int steps[max_rank] = {1, 1, 1, 1, 1};

  /// Of a tap's offset, which is unsigned, and of `lower` and `upper`, which are signed.
  constexpr int im2col_bits() const { return 16 / (rank - 2); }
};

}  // namespace heddle

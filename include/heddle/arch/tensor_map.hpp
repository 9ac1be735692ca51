// The description of a tensor that Hopper's copy engine (TMA) reads.
#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

/// A CUtensorMap, or the emulator's own encoding.
struct alignas(64) TensorMap {
  u64 opaque[16];
};

/// What a tiled map is encoded from. Dimension 0 is innermost and has unit stride. Elements
/// outside the extents read as zero.
struct TensorMapSpec {
  static constexpr int max_rank = 5;
  const void* base = nullptr;
  int element_bytes = 0;
  int rank = 0;
  i64 extents[max_rank] = {};
  i64 stride_bytes[max_rank] = {};  ///< entry 0 is unused
  int box[max_rank] = {};
  int swizzle_bytes = 0;         ///< 0, 32, 64 or 128
  int l2_promotion_bytes = 128;  ///< 0, 64, 128 or 256
  bool rounds_to_tf32 = false;   ///< its elements are f32
};

}  // namespace heddle

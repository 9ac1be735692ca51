// The emulator's encoding of a tensor map.
#pragma once

#include <array>
#include <cstdint>

#include "heddle/arch/tensor_map.hpp"

namespace heddle::emulator {

using Corner = std::array<int, TensorMapSpec::max_rank>;

/// Dimensions from `rank` on have an extent and a box of one.
struct TiledMap {
  const char* base;
  std::array<i64, TensorMapSpec::max_rank> extents;
  std::array<i64, TensorMapSpec::max_rank> stride_bytes;
  std::array<u16, TensorMapSpec::max_rank> box;
  u8 rank;
  u8 element_bytes;
  u8 swizzle_bytes;
  bool rounds_to_tf32;
  // As in TensorMapSpec, but all three count from the first axis.
  std::array<std::int16_t, 3> lower{}, upper{};
  std::array<u8, 3> steps{};
  bool im2col = false;
  u32 signature = 0;

  int row_bytes() const { return box[0] * element_bytes; }
  i64 box_bytes() const { return i64{row_bytes()} * box[1] * box[2] * box[3] * box[4]; }
};

/// Reports a map that `encode` did not make.
TiledMap decode(const TensorMap& map);

}  // namespace heddle::emulator

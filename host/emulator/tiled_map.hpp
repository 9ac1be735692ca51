// The emulator's encoding of a tensor map.
#pragma once

#include <array>

#include "heddle/arch/tensor_map.hpp"

namespace heddle::emulator {

using Corner = std::array<int, TensorMapSpec::max_rank>;

/// Dimensions from `rank` on have an extent and a box of one.
struct TiledMap {
  u64 signature;
  const char* base;
  std::array<i64, TensorMapSpec::max_rank> extents;
  std::array<i64, TensorMapSpec::max_rank> stride_bytes;
  std::array<u16, TensorMapSpec::max_rank> box;
  u16 rank;
  u16 element_bytes;
  u16 swizzle_bytes;
  bool rounds_to_tf32;

  int row_bytes() const { return box[0] * element_bytes; }
  i64 box_bytes() const { return i64{row_bytes()} * box[1] * box[2] * box[3] * box[4]; }
};

/// Reports a map that `encode` did not make.
TiledMap decode(const TensorMap& map);

}  // namespace heddle::emulator

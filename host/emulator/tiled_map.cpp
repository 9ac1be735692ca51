#include "emulator/tiled_map.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "emulator/emulator.hpp"
#include "emulator/fault.hpp"

namespace heddle::emulator {
namespace {

constexpr u32 map_signature = 0x70616d74;

void require(bool holds, const char* rule, i64 value) {
  if (!holds) fault("tensor map: {}, not {}", rule, value);
}

void require_one_of(int value, std::initializer_list<int> options, const char* rule) {
  require(std::ranges::count(options, value) > 0, rule, value);
}

void check_im2col(const TensorMapSpec& spec) {
  require(spec.rank >= 3, "an im2col map has rank 3 to 5", spec.rank);
  const int limit = 1 << (spec.im2col_bits() - 1);
  for (int axis = 0; axis < spec.rank - 2; ++axis) {
    for (const int corner : {spec.lower[axis], spec.upper[axis]})
      require(corner >= -limit && corner < limit, "a corner has 16, 8 or 5 bits by rank", corner);
    const i64 side = spec.extents[axis + 1] + spec.upper[axis] - spec.lower[axis];
    require(side > 0, "the corners are a pixel or more apart", side);
    const int step = spec.steps[axis + 1];
    require(step >= 1 && step <= 8, "a step is 1 to 8", step);
  }
}

void check(const TensorMapSpec& spec) {
  require(spec.rank >= 1 && spec.rank <= TensorMapSpec::max_rank, "the rank is 1 to 5", spec.rank);
  require_one_of(spec.element_bytes, {1, 2, 4, 8}, "an element has 1, 2, 4 or 8 bytes");
  require_one_of(spec.swizzle_bytes, {0, 32, 64, 128}, "a swizzle spans 0, 32, 64 or 128 bytes");
  const auto base = reinterpret_cast<i64>(spec.base);
  require(base != 0 && base % 16 == 0, "the base is an address aligned to 16 bytes", base);
  for (int axis = 0; axis < spec.rank; ++axis) {
    const i64 extent = spec.extents[axis];
    const i64 stride = spec.stride_bytes[axis];
    require(extent >= 1 && extent <= i64{1} << 32, "an extent is 1 to 2^32", extent);
    require(axis == 0 || (stride >= 0 && stride < i64{1} << 40 && stride % 16 == 0),
            "a stride is a multiple of 16 bytes from 0 to under 2^40", stride);
    require(spec.box[axis] >= 1 && spec.box[axis] <= 256, "a side of the box is 1 to 256",
            spec.box[axis]);
  }
  if (spec.im2col) check_im2col(spec);
  const int row_bytes = spec.box[0] * spec.element_bytes;
  require(row_bytes % 16 == 0, "a row of the box has a multiple of 16 bytes", row_bytes);
  // The driver also accepts shorter rows, but how they lie in shared memory is not documented.
  require(spec.swizzle_bytes == 0 || row_bytes == spec.swizzle_bytes,
          "a row of a swizzled box has as many bytes as the swizzle spans", row_bytes);
}

}  // namespace

TensorMap encode(const TensorMapSpec& spec) {
  check(spec);
  TiledMap tiled{.base = static_cast<const char*>(spec.base),
                 .extents = {1, 1, 1, 1, 1},
                 .stride_bytes = {},
                 .box = {1, 1, 1, 1, 1},
                 .rank = static_cast<u8>(spec.rank),
                 .element_bytes = static_cast<u8>(spec.element_bytes),
                 .swizzle_bytes = static_cast<u8>(spec.swizzle_bytes),
                 .rounds_to_tf32 = spec.rounds_to_tf32,
                 .im2col = spec.im2col,
                 .signature = map_signature};
  std::ranges::copy(spec.lower, tiled.lower.begin());
  std::ranges::copy(spec.upper, tiled.upper.begin());
  std::copy_n(&spec.steps[1], tiled.steps.size(), tiled.steps.begin());
  std::copy_n(spec.extents, spec.rank, tiled.extents.begin());
  std::copy_n(spec.stride_bytes, spec.rank, tiled.stride_bytes.begin());
  std::copy_n(spec.box, spec.rank, tiled.box.begin());
  TensorMap map{};
  static_assert(sizeof tiled <= sizeof map);
  std::memcpy(&map, &tiled, sizeof tiled);
  return map;
}

TiledMap decode(const TensorMap& map) {
  TiledMap tiled{};
  std::memcpy(static_cast<void*>(&tiled), &map, sizeof tiled);
  if (tiled.signature != map_signature) fault("the tensor map was never encoded");
  return tiled;
}

}  // namespace heddle::emulator

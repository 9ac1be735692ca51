#pragma once

namespace heddle {

/// The part of a GEMM that one block multiplies in one step.
struct TileShape {
  int m = 0;
  int n = 0;
  int k = 0;
  constexpr bool operator==(const TileShape&) const = default;
};

}  // namespace heddle

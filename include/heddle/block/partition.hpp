// How threads share the vectors of a tile.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// Consecutive threads take consecutive vectors of a row, then go down. In each pass all of them
/// move on by the same distance.
template <int Threads, int Width, int Height, int VectorLength, int MostAcross = 1024>
struct Partition {
  static constexpr int across =
      power_of_two_in(Width / VectorLength, power_of_two_in(Threads, MostAcross));
  static constexpr int down = Threads / across;
  static constexpr int passes_across = Width / VectorLength / across;
  static constexpr int passes = passes_across * ceil_div(Height, down);

  HEDDLE_FUNCTION static constexpr int x(int thread) {
    return static_cast<int>(static_cast<u32>(thread) % across) * VectorLength;
  }
  HEDDLE_FUNCTION static constexpr int y(int thread) {
    return static_cast<int>(static_cast<u32>(thread) / across);
  }
  HEDDLE_FUNCTION static constexpr int dx(int pass) {
    return pass % passes_across * across * VectorLength;
  }
  HEDDLE_FUNCTION static constexpr int dy(int pass) { return pass / passes_across * down; }

  /// Whether the thread has a vector in this pass.
  HEDDLE_FUNCTION static constexpr bool covers(int thread, int pass) {
    return Height % down == 0 || y(thread) + dy(pass) < Height;
  }
};

}  // namespace heddle

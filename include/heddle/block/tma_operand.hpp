// An operand as the host prepares it for the copy engine.
#pragma once

#include "heddle/arch/tensor_map.hpp"

namespace heddle {

struct TmaOperand {
  /// Of rank 5: the contiguous dimension, the other one, then the three batch dimensions.
  TensorMap map{};
  /// Zero for a batch dimension that is broadcast, else one. In the map of a window (see
  /// tma_loader.hpp), how far a group is from the next along the first two dimensions.
  int batch_steps[3] = {};
  int box_height = 0;
  /// So much of K is brought into L2 while the kernel before this one ends.
  int prefetch_depth = 0;
  CacheHint hint = CacheHint::normal;
};

}  // namespace heddle

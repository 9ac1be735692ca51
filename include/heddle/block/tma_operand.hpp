// An operand as the host prepares it for the copy engine.
#pragma once

#include "heddle/arch/nvidia/instructions.hpp"

namespace heddle {

struct TmaOperand {
  /// Of rank 5: the contiguous dimension, the other one, then the three batch dimensions.
  TensorMap map{};
  /// Zero for a batch dimension that is broadcast, else one.
  int batch_steps[3] = {};
  nvidia::CacheHint hint = nvidia::CacheHint::normal;
};

}  // namespace heddle

// A thread's place among the waves of its block.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

HEDDLE_DEVICE int lane_index() { return arch::thread_index() & (wave_size - 1); }
HEDDLE_DEVICE int wave_index() {
  return arch::uniform(static_cast<int>(static_cast<u32>(arch::thread_index()) / wave_size));
}

}  // namespace heddle

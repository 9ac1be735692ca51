// The memory that a plan's launches refer to. It is known only when the plan runs.
#pragma once

#include <array>
#include <cstdint>

#include "types/slots.hpp"

namespace heddle::planner {

using SlotPointers = std::array<const void*, tensor_slots + 1>;

struct Address {
  Slot slot = Slot::workspace;
  std::int64_t offset = 0;  ///< in bytes

  const void* in(const SlotPointers& pointers) const {
    return reinterpret_cast<const void*>(
        reinterpret_cast<std::intptr_t>(pointers[static_cast<int>(slot)]) + offset);
  }
};

}  // namespace heddle::planner

// The bounds of global memory.
#pragma once

#include <cstdint>
#include <vector>

namespace heddle::emulator {

/// A block from `allocate`. A red zone lies on either side.
struct Allocation {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  bool released = false;
};

/// The allocations as they were when a launch began.
class GlobalMemory {
 public:
  GlobalMemory();

  /// `access` names the access in a report.
  void check(const void* address, std::uintptr_t bytes, const char* access) {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    if (first < legal_begin_ || first + bytes > legal_end_) look_up(first, bytes, access);
  }

 private:
  void look_up(std::uintptr_t first, std::uintptr_t bytes, const char* access);

  std::vector<Allocation> allocations_;  // ascending
  // The legal range that the latest access fell in.
  std::uintptr_t legal_begin_ = 0;
  std::uintptr_t legal_end_ = 0;
};

}  // namespace heddle::emulator

// Counts the bank conflicts of one wave.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "emulator/emulator.hpp"

namespace heddle::emulator {

/// Lanes run one after another, so their accesses are logged and matched up later: the n-th access
/// that each lane makes from one place in the code belongs to one instruction.
class BankLog {
 public:
  struct Instruction {
    std::uintptr_t site;
    u32 bytes;
    bool writes;
    auto operator<=>(const Instruction&) const = default;
  };

  void record(const Instruction& instruction, int lane, u32 offset);
  /// Adds the conflicts of the logged accesses and forgets them. Call it where the lanes have met.
  void settle(Target target, Statistics& statistics);

 private:
  std::map<Instruction, std::array<std::vector<u32>, 64>> offsets_;
};

}  // namespace heddle::emulator

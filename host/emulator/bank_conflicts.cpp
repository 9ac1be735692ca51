#include "emulator/bank_conflicts.hpp"

#include <algorithm>

namespace heddle::emulator {
namespace {

constexpr u32 bank_bytes = 4;

/// An access is served in phases, each of as many lanes as fill the banks once. Only lanes of one
/// phase can conflict. They are consecutive, except in CDNA's 16-byte reads.
u32 phase_of(const TargetInfo& chip, const BankLog::Instruction& instruction, u32 lane) {
  if (chip.matrix_atom == AtomKind::mfma && instruction.bytes == 16 && !instruction.writes) {
    constexpr u32 by_quad_with_32_banks[] = {0, 1, 2, 3, 1, 0, 3, 2};
    constexpr u32 by_quad_with_64_banks[] = {0, 1, 1, 0, 1, 0, 0, 1};
    const u32* by_quad = chip.shared_banks == 32 ? by_quad_with_32_banks : by_quad_with_64_banks;
    return lane / 32 * 4 + by_quad[lane % 32 / 4];
  }
  return lane * std::max(instruction.bytes, bank_bytes) / (chip.shared_banks * bank_bytes);
}

/// Lanes that name the same word share one pass. Accesses are aligned and of one size, so the bank
/// of the first word stands for the others.
int extra_passes(std::vector<u32>& words, int banks) {
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  std::array<int, 64> passes{};
  for (const u32 word : words) ++passes[word % banks];
  return std::max(std::ranges::max(passes) - 1, 0);
}

}  // namespace

void BankLog::record(const Instruction& instruction, int lane, u32 offset) {
  offsets_[instruction][lane].push_back(offset);
}

void BankLog::settle(Target target, Statistics& statistics) {
  for (const auto& [instruction, lanes] : offsets_) {
    const TargetInfo chip = describe(target);
    auto& conflicts = instruction.writes ? statistics.write_conflicts : statistics.read_conflicts;
    const std::size_t turns = std::ranges::max_element(lanes, {}, std::ranges::size)->size();
    for (std::size_t turn = 0; turn < turns; ++turn) {
      std::map<u32, std::vector<u32>> phases;
      for (u32 lane = 0; lane < lanes.size(); ++lane) {
        if (turn >= lanes[lane].size()) continue;
        phases[phase_of(chip, instruction, lane)].push_back(lanes[lane][turn] / bank_bytes);
      }
      for (auto& [phase, words] : phases) conflicts += extra_passes(words, chip.shared_banks);
    }
  }
  offsets_.clear();
}

}  // namespace heddle::emulator

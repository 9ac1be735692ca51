// The main loop of each target's default tile has no bank conflicts: twice the K adds none.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "emulator/emulator.hpp"
#include "heddle/gemm.hpp"
#include "heddle/kernel/gemm_defaults.hpp"

namespace heddle {
namespace {

/// One operand is contiguous along K and the other across it.
struct Case {
  Target target;
  Number input;
  bool a_k_major;
  TileShape tile{};  ///< empty for the default
};

std::vector<Case> all_cases() {
  std::vector<Case> cases(target_count);
  for (int row = 0; row < target_count; ++row)
    cases[row] = {static_cast<Target>(row), Number::f16, row % 2 == 0};
  // The dlops atom reads A and B differently, and each chip below has banks of its own kind.
  cases.push_back({Target::gfx1030, Number::f16, false});
  for (const Target target : {Target::sm_80, Target::gfx942, Target::gfx950}) {
    for (const bool a_k_major : {false, true}) cases.push_back({target, Number::f32, a_k_major});
  }
  // Short rows have a swizzle of their own there.
  cases.push_back({Target::gfx950, Number::f16, true, {128, 128, 32}});
  return cases;
}

std::string label_of(const testing::TestParamInfo<Case>& info) {
  const auto [target, input, a_k_major, tile] = info.param;
  return std::string(describe(target).name) + (input == Number::f16 ? "_f16" : "_f32") +
         (a_k_major ? "_nn" : "_tt") + (tile == TileShape{} ? "" : "_shallow");
}

class BankConflicts : public testing::TestWithParam<Case> {
 protected:
  /// Of one tile of the output, with so many tiles of K.
  emulator::Statistics conflicts_over(int steps) {
    const auto [target, input, a_k_major, wanted] = GetParam();
    Device& device = device_for(std::string("emu:") + describe(target).name);
    const TileShape tile =
        complete({.tile = wanted}, target, {input, input, input, a_k_major, !a_k_major})
            .config.tile;
    const i64 m = tile.m, n = tile.n, k = i64{steps} * tile.k;

    std::vector<Buffer> buffers;
    const auto zeros = [&, number = input](i64 rows, i64 columns, bool by_rows) {
      const Buffer& buffer = buffers.emplace_back(device, rows * columns * bytes_of(number));
      device.fill(buffer.data(), 0, buffer.bytes());
      return Tensor(buffer.data(), number == Number::f16 ? DataType::f16 : DataType::f32,
                    {rows, columns}, {by_rows ? columns : 1, by_rows ? 1 : rows});
    };
    const GemmProblem problem{zeros(m, k, a_k_major), zeros(k, n, a_k_major), zeros(m, n, true)};

    // The shortest name is that of the plain kernel, with no split, exchange or repacking.
    if (choice_.empty()) {
      const auto plainness = [](const Candidate& c) {
        return std::pair(c.choice.size(), c.choice);
      };
      choice_ = std::ranges::min(candidates(problem, {.tile = tile}, device.info()), {}, plainness)
                    .choice;
    }
    emulator::settings().count_bank_conflicts = true;
    plan(problem, {.tile = tile, .choice = choice_}, device).run();
    return emulator::statistics();
  }

  const std::string& choice() const { return choice_; }

 private:
  std::string choice_;
};

TEST_P(BankConflicts, NoneInTheMainLoop) {
  const emulator::Statistics once = conflicts_over(1), twice = conflicts_over(2);
  EXPECT_EQ(twice.read_conflicts, once.read_conflicts) << choice();
  EXPECT_EQ(twice.write_conflicts, once.write_conflicts) << choice();
}

INSTANTIATE_TEST_SUITE_P(Each, BankConflicts, testing::ValuesIn(all_cases()), label_of);

}  // namespace
}  // namespace heddle

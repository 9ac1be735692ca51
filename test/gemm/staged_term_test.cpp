// A residual or an old output that the tiled kernel reads in whole rows.
#include <gmock/gmock.h>

#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

bool is_staged(const GemmProblem& problem, const PlanOptions& options, const Device& device) {
  return launches(problem, options, device.info()).back().source.text.find(".staged = true") !=
         std::string::npos;
}

/// With `gap` more elements from each line to the next.
Tensor matrix(int slot, DataType type, i64 rows, i64 columns, bool by_rows, i64 gap) {
  const i64 pitch = (by_rows ? columns : rows) + gap;
  return {reference::placeholder(slot, 0),
          type,
          {2, rows, columns},
          {pitch * (by_rows ? rows : columns), by_rows ? pitch : 1, by_rows ? 1 : pitch}};
}

GemmProblem product(i64 m, i64 n, DataType output, bool by_rows) {
  return {matrix(0, DataType::f16, m, 72, true, 0), matrix(1, DataType::f16, 72, n, false, 0),
          matrix(2, output, m, n, by_rows, 8)};
}

TEST(StagedTerm, IsRightAtEveryEdgeOnEachKindOfAtom) {
  std::vector<Device*> devices{&default_device()};
  for (const char* name : {"emu:sm_80", "emu:gfx942", "emu:gfx1100", "emu:gfx1030"})
    devices.push_back(&device_for(name));
  for (std::size_t turn = 0; turn < devices.size(); ++turn) {
    Device& device = *devices[turn];
    Random random("staged on " + label_of(device));
    const bool by_rows = turn % 3 != 1;
    std::string choice;
    for (int i = 0; i < cases(6); ++i) {
      const i64 across = 8 * random.between(17, i == 0 ? 90 : 40), down = random.between(2, 200);
      GemmProblem shape = product(by_rows ? down : across, by_rows ? across : down,
                                  turn % 2 == 0 ? DataType::f16 : DataType::f32, by_rows);
      if (turn % 4 != 1)
        shape.options.residual =
            matrix(5, shape.c.type, shape.c.extents[1], shape.c.extents[2], by_rows, 16);
      if (turn % 4 != 0) shape.options.beta = -0.5;
      const TileShape tile{64, 128, 32};
      if (i == 0) choice = choices_like({"b1"}, shape, {.tile = tile}, device.info()).back();
      const PlanOptions options{.tile = tile, .choice = choice};
      ASSERT_TRUE(is_staged(shape, options, device)) << choice << to_string(shape);
      reference::Trial trial(device, shape, {}, i);
      ASSERT_EQ(trial.verify(plan(trial.problem(), options, device)).fault, "")
          << choice << to_string(shape);
    }
  }
}

TEST(StagedTerm, NeedsWholeVectorsThatLieAsTheOutputDoes) {
  const auto with = [](i64 n, DataType type, bool by_rows, i64 gap) {
    GemmProblem problem = product(256, n, DataType::f16, true);
    problem.options.residual = matrix(5, type, 256, n, by_rows, gap);
    return is_staged(problem, {.tile = TileShape{64, 64, 64}}, device_for("emu:sm_90a"));
  };
  EXPECT_TRUE(with(256, DataType::f16, true, 8));
  EXPECT_FALSE(with(256, DataType::f16, true, 4));
  EXPECT_FALSE(with(252, DataType::f16, true, 4));
  EXPECT_FALSE(with(256, DataType::f16, false, 8));
  EXPECT_FALSE(with(256, DataType::f32, true, 8));
}

}  // namespace
}  // namespace heddle::test

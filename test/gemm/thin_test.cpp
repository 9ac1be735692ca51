// The kernel for problems that would leave most of a tile empty.
#include <gmock/gmock.h>

#include "emulator/emulator.hpp"
#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "planner/planner.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

std::set<std::string> sources_of(const planner::Method& method, const planner::NormalGemm& piece) {
  planner::LaunchList list;
  method.lower(piece, list);
  std::set<std::string> texts;
  for (const planner::Launch& launch : list.launches) texts.insert(launch.source.text);
  return texts;
}

/// Draws problems and layouts of threads that the kernels of the first one serve.
void check(Device& device, const Family& family, TileShape around) {
  Random random("thin " + family.name + label_of(device));
  ProblemSource source(family, random);
  std::set<std::string> pinned;
  int checked = 0;
  for (int attempt = 0; attempt < 4000 && checked < cases(24); ++attempt) {
    const GemmProblem shape = source.around(around, 3).problem;
    const planner::NormalGemm piece = planner::normalise(shape).front();
    const planner::Methods methods =
        planner::methods_for(piece, {}, device.info(), planner::Breadth::all, "thin");
    std::vector<Candidate> usable;
    for (const auto& method : methods) {
      if (pinned.empty() || sources_of(*method, piece) == pinned)
        usable.push_back({method->name(), 0, ""});
    }
    if (pinned.empty()) {
      const std::vector<std::string> wanted = choices_like(family.plan, usable);
      if (wanted.empty()) continue;
      usable = {{random.among(wanted), 0, ""}};
      pinned =
          sources_of(**std::ranges::find(methods, usable[0].choice, &planner::Method::name), piece);
    }
    if (usable.empty()) continue;
    std::ranges::sort(usable, {}, &Candidate::choice);  // so that the cost model has no say
    const std::string choice = random.among(usable).choice;
    reference::Trial trial(device, shape, {}, attempt);
    emulator::settings().seed = attempt;
    ASSERT_EQ(trial.verify(plan(trial.problem(), {.choice = choice}, device)).fault, "")
        << choice << to_string(shape);
    ++checked;
  }
  EXPECT_GE(checked, 8);
}

TEST(Thin, SharesDeepSumsWithinWavesAndBetweenThem) {
  for (Device* device : {&default_device(), &device_for("emu:gfx942")}) {
    check(*device, {.name = "deep", .plan = {"4x4", "k8"}, .bias = true, .deep = true},
          {6, 6, 256});
  }
}

TEST(Thin, SplitsInTheWorkspace) {
  check(default_device(),
        {.name = "split",
         .plan = {"4x1", "split*w"},
         .input = DataType::f32,
         .a = {Order::by_columns, 4},
         .b = {Order::by_rows, 1},
         .options = {.beta = 1},
         .deep = true},
        {8, 3, 64});
}

TEST(Thin, WritesOuterProductsWithEveryTerm) {
  check(device_for("emu:gfx1100"),
        {.name = "shallow",
         .plan = {"8x4", "l1"},
         .input = DataType::bf16,
         .a = {Order::by_rows, 1},
         .b = {Order::scattered, 1},
         .c = Order::by_columns,
         .options = {.alpha = 0.5F, .beta = -1, .activation = Activation::silu},
         .bias = true,
         .row_bias = true},
        {40, 20, 1});
}

TEST(Thin, SumsF64) {
  check(default_device(),
        {.name = "f64",
         .plan = {"4x2"},
         .input = DataType::f64,
         .a = {Order::by_rows, 2},
         .b = {Order::by_rows, 2},
         .residual = Residual::output},
        {4, 12, 24});
}

std::string choice_on_hopper(i64 batch, i64 m, i64 n, i64 k, DataType type) {
  const auto shaped = [&](i64 rows, i64 columns) {
    return Tensor(nullptr, type, {batch, rows, columns});
  };
  return candidates({shaped(m, k), shaped(n, k).transposed(), shaped(m, n)}, {},
                    typical_device(parse_target("sm_90a")))
      .front()
      .choice;
}

TEST(Thin, TakesWhatWouldLeaveTilesEmptyAndNoMore) {
  using testing::StartsWith;
  EXPECT_THAT(choice_on_hopper(100, 3, 1, 9000, DataType::f16), StartsWith("thin"));
  EXPECT_THAT(choice_on_hopper(1, 900, 2000, 1, DataType::f32), StartsWith("thin"));
  EXPECT_THAT(choice_on_hopper(1, 32, 32, 32, DataType::f16), StartsWith("wgmma"));
  EXPECT_THAT(choice_on_hopper(1, 900, 900, 900, DataType::f32), StartsWith("wgmma"));
}

}  // namespace
}  // namespace heddle::test

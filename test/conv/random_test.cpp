// Seeded random convolutions against the plain loop nest, by any of their candidates.
#include <gtest/gtest.h>

#include "conv/random_conv.hpp"
#include "gemm/devices.hpp"
#include "reference/conv_trial.hpp"

namespace heddle::test {
namespace {

/// The first candidate whose name has `wanted`, from a random place among the cheapest on.
std::string choice_for(const ConvProblem& problem, Device& device, std::string_view wanted,
                       Random& random) {
  std::vector<Candidate> all = conv_candidates(problem, {}, device.info());
  std::erase_if(all,
                [&](const Candidate& c) { return c.choice.find(wanted) == std::string::npos; });
  if (all.empty()) return "";
  return all[random.between(
                 0, random.one_in(2) ? std::ssize(all) - 1 : std::min<i64>(std::ssize(all) - 1, 5))]
      .choice;
}

void check_random(Device& device, ConvPass pass, std::string_view wanted, int count) {
  Random random(fmt::format("{} {} {}", label_of(device), static_cast<int>(pass), wanted));
  for (int done = 0; done < count;) {
    const ConvProblem shape = ConvSource(random, random).draw(pass);
    const std::string choice = choice_for(shape, device, wanted, random);
    if (choice.empty()) continue;
    SCOPED_TRACE(describe(shape) + "\n" + choice);
    reference::ConvTrial trial(device, shape);
    const Plan plan = plan_conv(trial.problem(), {.choice = choice}, device);
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.choice();
    ++done;
  }
}

class EachPass : public testing::TestWithParam<ConvPass> {};

TEST_P(EachPass, Directly) { check_random(default_device(), GetParam(), "direct", cases(2)); }
TEST_P(EachPass, ByTheThinKernel) { check_random(default_device(), GetParam(), "thin", cases(2)); }
TEST_P(EachPass, ByThePredicatedCopy) {
  check_random(default_device(), GetParam(), "-copy-", cases(1));
}

TEST_P(EachPass, ThroughTheWorkspace) {
  for (const char* copy : {"-copyX", "-copyY"})
    check_random(default_device(), GetParam(), copy, cases(1));
}

TEST(BackwardData, SplitsF32OfOneFilterIntoTerms) {
  Device& device = device_for("emu:sm_90a");
  reference::ConvTrial trial(device, {.x = Tensor(nullptr, DataType::f32, {1, 3, 2}, {6, 1, 3}),
                                      .w = Tensor(nullptr, DataType::f32, {1, 3, 1}, {3, 1, 3}),
                                      .y = Tensor(nullptr, DataType::f32, {1, 1, 2}, {2, 1, 1}),
                                      .pass = ConvPass::backward_data});
  Random random("one filter");
  const std::string choice = choice_for(trial.problem(), device, "-repackAB", random);
  ASSERT_NE(choice, "");
  EXPECT_EQ(trial.verify(plan_conv(trial.problem(), {.choice = choice}, device)).fault, "");
}

TEST(BackwardWeight, ThroughTheWorkspace) {
  for (const char* route : {"-copyW", "-join"})
    check_random(default_device(), ConvPass::backward_weight, route, cases(2));
}

TEST_P(EachPass, ByTheCopyEngine) {
  const bool has_tma = describe(default_device().info().target.target).tma;
  check_random(has_tma ? default_device() : device_for("emu:sm_90a"), GetParam(), "-tma-",
               cases(3));
}

TEST_P(EachPass, FindsAnyCandidateByItsName) {
  Random random("names");
  const DeviceInfo device = typical_device(parse_target("sm_90a"));
  for (int i = 0; i < cases(6); ++i) {
    const ConvProblem problem = ConvSource(random, random).draw(GetParam());
    const std::vector<Candidate> all = conv_candidates(problem, {}, device);
    for (int tries = 0; tries < 20; ++tries) {
      const std::string name = random.among(all).choice;
      EXPECT_EQ(planner::decide(problem, {.choice = name}, device).choice, name)
          << describe(problem);
    }
  }
}

/// The targets take turns.
TEST_P(EachPass, OnOtherTargets) {
  const std::vector<Device*> devices = tested_devices();
  for (std::size_t i = static_cast<int>(GetParam()); i < devices.size(); i += 3)
    check_random(*devices[i], GetParam(), i % 2 == 0 ? "-copy-" : "direct", cases(1));
}

INSTANTIATE_TEST_SUITE_P(Conv, EachPass,
                         testing::Values(ConvPass::forward, ConvPass::backward_data,
                                         ConvPass::backward_weight));

}  // namespace
}  // namespace heddle::test

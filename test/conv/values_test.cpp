// Convolutions whose results are known, and requests that must be refused.
#include "conv/plans.hpp"
#include "gemm/devices.hpp"
#include "heddle/conv.hpp"
#include "reference/conv_trial.hpp"
#include "support/device_array.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

Tensor nhwc(const void* data, i64 n, i64 c, i64 h, i64 w) {
  return {data, DataType::f16, {n, c, h, w}, {h * w * c, 1, w * c, c}};
}
using Halves = DeviceArray<heddle::f16>;

/// The first candidate that has `part` in its name.
PlanOptions choosing(const ConvProblem& problem, std::string_view part,
                     Device& device = default_device()) {
  for (const Candidate& candidate : conv_candidates(problem, {}, device.info())) {
    if (candidate.choice.find(part) != std::string::npos) return {.choice = candidate.choice};
  }
  throw Error("no candidate has " + std::string(part));
}

TEST(Conv, BackwardDataWritesZeroWhereNoTapLands) {
  const Halves dx(repeated(32, not_a_number)), w(repeated(64, 1)), dy(repeated(8, 1));
  conv({nhwc(dx.data(), 1, 8, 2, 2),
        nhwc(w.data(), 8, 8, 1, 1),
        nhwc(dy.data(), 1, 8, 1, 1),
        {.axes = {{.stride = 2}}},
        ConvPass::backward_data});
  EXPECT_EQ(dx.read(), tabulate(32, [](i64 i) { return i < 8 ? 8 : 0; }));
}

TEST(Conv, ANaNReachesOnlyItsOwnGroupAndWindows) {
  constexpr i64 side = 6, channels = 16, poisoned = (2 * side + 3) * channels + 9;
  const Halves x(
      tabulate(side * side * channels, [](i64 i) { return i == poisoned ? not_a_number : 0; })),
      w(repeated(channels * 9 * 8, 1)), y(repeated(side * side * channels, 1));
  const ConvProblem problem{nhwc(x.data(), 1, channels, side, side),
                            nhwc(w.data(), channels, 8, 3, 3),
                            nhwc(y.data(), 1, channels, side, side),
                            {.axes = {{.before = 1}}, .groups = 2}};
  const std::vector<float> expected = tabulate(side * side * channels, [](i64 i) {
    const i64 pixel = i / channels;
    return i % channels >= 8 && std::abs(pixel / side - 2) <= 1 && std::abs(pixel % side - 3) <= 1
               ? not_a_number
               : 0;
  });
  for (const char* part : {"direct", "-copy-"}) {
    plan_conv(problem, choosing(problem, part)).run();
    EXPECT_THAT(y.read(), testing::Pointwise(testing::NanSensitiveFloatEq(), expected)) << part;
  }
}

TEST(Conv, AFunctorSeesPixelChannelAndGroup) {
  const Halves x(repeated(2 * 3 * 4, 0)), w(repeated(4 * 2, 0)), y(repeated(2 * 3 * 4, -1));
  conv({{x.data(), DataType::f16, {2, 4, 3}},
        {w.data(), DataType::f16, {4, 2, 1}},
        {y.data(), DataType::f16, {2, 4, 3}},
        {.groups = 2, .functor = R"(struct Functor {
          HEDDLE_DEVICE float operator()(float v, heddle::Position at) const {
            return v + 100 * at.batch + 10 * at.n + at.m;
          }};)"}});
  EXPECT_EQ(y.read(), tabulate(24, [](i64 i) {
              return i / 6 % 2 * 100 + i / 3 % 2 * 10 + i / 12 * 3 + i % 3;
            }));
}

/// Each of these layouts and geometries has a step of its own in the planner.
TEST(Conv, SpecialRoutesAreRight) {
  const auto verify = [](const Tensor& x, const Tensor& w, ConvAxis axis, std::string_view part,
                         ConvPass pass = ConvPass::forward) {
    const ConvOptions options{.axes = {axis, axis}};
    const ConvProblem shape{x, w, conv_result(x, w, options), options, pass};
    reference::ConvTrial trial(default_device(), shape);
    const Plan plan = plan_conv(trial.problem(), choosing(shape, part));
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.choice();
  };
  const auto nchw = [](DataType type, i64 n, i64 c, i64 h, i64 w) {
    return Tensor(nullptr, type, {n, c, h, w});
  };
  verify(nchw(DataType::f16, 3, 24, 12, 12), nchw(DataType::f16, 16, 24, 1, 1), {2}, "-copyX");
  verify(nchw(DataType::f16, 3, 24, 6, 6), nchw(DataType::f16, 16, 24, 1, 1), {}, "-images");
  verify(nchw(DataType::f32, 2, 32, 6, 6), nchw(DataType::f32, 16, 32, 3, 3), {1, 1}, "-repack");
  verify(nhwc(nullptr, 2, 3, 12, 12), nhwc(nullptr, 16, 3, 3, 3), {2, 1}, "-tap4-copyX");
  verify(nhwc(nullptr, 2, 3, 12, 12), nhwc(nullptr, 16, 3, 4, 4), {4}, "");
  verify(nhwc(nullptr, 2, 3, 12, 12), nhwc(nullptr, 16, 3, 4, 4), {4}, "", ConvPass::backward_data);
  // Pixels fold into fewer than the stride has phases.
  verify(nhwc(nullptr, 1, 2, 1, 32), nhwc(nullptr, 2, 2, 1, 32), {1024}, "",
         ConvPass::backward_data);
  verify(nhwc(nullptr, 2, 2, 12, 12), nhwc(nullptr, 16, 2, 4, 4), {2, 2}, "split",
         ConvPass::backward_weight);
}

TEST(Conv, AForcedTileNeedsToSuitOnlyOneRoute) {
  const Tensor x(nullptr, DataType::f16, {2, 24, 9, 9}), w(nullptr, DataType::f16, {32, 24, 3, 3});
  const auto with = [&](TileShape tile) {
    return conv_candidates({x, w, conv_result(x, w, {})}, {.tile = tile, .atom = AtomKind::wgmma},
                           typical_device(parse_target("sm_90a")));
  };
  EXPECT_THAT(with({128, 256, 64}),
              testing::AllOf(
                  testing::Not(testing::IsEmpty()),
                  testing::Each(testing::Field(&Candidate::choice, testing::HasSubstr("-copyX")))));
  EXPECT_THAT([&] { with({7, 7, 7}); }, raises("tile 7x7x7"));
}

TEST(Conv, GroupsThatACopyPadsAreWrittenWhereNoTapLands) {
  const Tensor x(nullptr, DataType::f16, {1, 15, 6, 6}), w(nullptr, DataType::f16, {24, 5, 1, 1});
  const ConvOptions options{
      .axes = {{2}, {2}}, .groups = 3, .bias = {nullptr, DataType::f32, {15}}};
  const ConvProblem shape{
      x, w, {nullptr, DataType::f16, {1, 24, 3, 3}}, options, ConvPass::backward_data};
  reference::ConvTrial trial(default_device(), shape);
  EXPECT_EQ(trial.verify(plan_conv(trial.problem(), choosing(shape, "-copyX"))).fault, "");
}

TEST(Conv, EmptySumsGiveTheEpilogueOfZero) {
  for (const ConvPass pass : {ConvPass::forward, ConvPass::backward_weight}) {
    const i64 images = pass == ConvPass::forward ? 2 : 0, channels = 2 - images;
    const ConvProblem shape{nhwc(nullptr, images, channels, 4, 4),
                            nhwc(nullptr, 5, channels, 3, 3),
                            nhwc(nullptr, images, 5, 2, 2),
                            {.axes = {{}, {}}, .beta = 2},
                            pass};
    reference::ConvTrial trial(default_device(), shape);
    EXPECT_EQ(trial.verify(plan_conv(trial.problem())).fault, "");
  }
}

TEST(Conv, AnImageTooLargeForOneLaunchIsCut) {
  const Tensor x = nhwc(nullptr, 1, 64, 40000, 40000), w = nhwc(nullptr, 64, 64, 3, 3);
  const planner::Decision decision = planner::decide(ConvProblem{x, w, conv_result(x, w)}, {},
                                                     typical_device(parse_target("sm_90a")));
  EXPECT_EQ(decision.list.launches.size(), 8U);
}

TEST(Conv, ErrorsNameTheNumbers) {
  const Tensor x = nhwc(nullptr, 1, 6, 5, 5), w = nhwc(nullptr, 4, 6, 3, 3),
               y = nhwc(nullptr, 1, 4, 3, 3);
  const auto planning = [](const ConvProblem& problem) { return [=] { plan_conv(problem); }; };
  EXPECT_THAT(planning({x, nhwc(nullptr, 4, 6, 3, 8), y, {.axes = {{1, 1}}}}),
              raises("along axis 1 the filter covers 8 (8 taps at dilation 1), but the padded "
                     "input has only 7"));
  EXPECT_THAT(planning({x, w, y, {.groups = 4}}),
              raises("4 groups do not divide both the 6 channels and the 4 filters"));
  EXPECT_THAT(planning({x, w, y, {.groups = 2}}),
              raises("a filter has 6 channels, but x has 3 in each of 2 groups"));
  EXPECT_THAT(planning({x, w, y, {.axes = {{2}}}}), raises("give f16 [1, 4, 2, 2]"));
  EXPECT_THAT(planning({x, w, y, {.axes = {{0}}}}), raises("a stride (0)"));
  EXPECT_THAT(planning({x, w, y, {.axes = {{}, {}, {}}}}), raises("for 3 axes"));
  EXPECT_THAT(planning({x, w, y, {.bias = {nullptr, DataType::f32, {6}}}}),
              raises("a vector of 4"));
  EXPECT_THAT(
      planning({x, w, y, {.bias = {nullptr, DataType::f32, {6}}}, ConvPass::backward_weight}),
      raises("no bias"));
}

}  // namespace
}  // namespace heddle::test

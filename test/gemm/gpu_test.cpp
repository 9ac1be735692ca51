// What only a GPU can show: graphs, streams, kernels that overlap, and very large tensors.
#include <gmock/gmock.h>

#include <array>

#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/trial.hpp"
#include "support/device_array.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

using testing::Each;

Tensor halves(const void* data, std::initializer_list<i64> extents) {
  return {data, DataType::f16, extents};
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
    for (Stream& stream : streams_) stream = device_.create_stream();
  }
  void TearDown() override {
    if (!has_gpu()) return;
    for (const Stream stream : streams_) device_.destroy_stream(stream);
  }

  Plan plan_like(const std::string& pattern, const GemmProblem& problem) const {
    return plan(problem,
                {.choice = choices_like({pattern, "64x64x*"}, problem, {}, device_.info()).at(0)});
  }

  void check_large(const GemmProblem& shape, double gibibytes) {
    if (static_cast<double>(device_.info().memory_bytes) < 4 * gibibytes * 0x1p30)
      GTEST_SKIP() << "the GPU has too little memory";
    reference::Trial trial(device_, shape);
    EXPECT_EQ(trial.verify(plan(trial.problem())).fault, "");
  }

  Device& device_ = default_device();
  std::array<Stream, 2> streams_{};
};

TEST_F(OnGpu, AFirstCallCanBeCaptured) {
  constexpr i64 side = 64, k = 8192;
  const DeviceArray<f16> ones(repeated(side * k, 1));
  const DeviceArray<float> c(repeated(side * side, 0));
  // No other test loads these kernels.
  const GemmProblem problem{halves(ones.data(), {side, k}),
                            halves(ones.data(), {k, side}),
                            Tensor(c.data(), DataType::f32, {side, side}),
                            {.beta = 1, .activation = Activation::relu}};
  const Buffer workspace(device_, 32 << 20);
  const auto graph = device_.capture(streams_[0], [&] {
    const Plan split = plan_like("split*w", problem);
    ASSERT_LE(split.workspace_bytes(), workspace.bytes());
    split.run({}, workspace.data(), streams_[0]);
    split.run({}, nullptr, streams_[0]);
    gemm(problem.a, problem.b, problem.c, problem.options, streams_[0]);
  });
  EXPECT_THAT(c.read(streams_[0]), Each(0));
  for (int replays = 1; replays <= 3; ++replays) {
    graph->replay(streams_[1]);
    EXPECT_THAT(c.read(streams_[1]), Each(3 * k * replays));
  }
}

/// Each run adds to its output, so that one wrong run among the many shows.
TEST_F(OnGpu, StreamsShareASplitPlan) {
  constexpr i64 side = 128, k = 8192;
  constexpr int runs = 1000;
  const DeviceArray<f16> ones(repeated(side * k, 1)), twos(repeated(side * k, 2));
  const Plan split = plan_like("split*w", {halves(nullptr, {side, k}),
                                           halves(ones.data(), {k, side}),
                                           Tensor(nullptr, DataType::f32, {side, side}),
                                           {.beta = 1}});
  for (const Stream other : {streams_[1], Stream{}}) {
    const DeviceArray<float> first(repeated(side * side, 0)), second(repeated(side * side, 0));
    for (int run = 0; run < runs; ++run) {
      split.run({.a = ones.data(), .c = first.data()}, nullptr, streams_[0]);
      split.run({.a = twos.data(), .c = second.data()}, nullptr, other);
    }
    EXPECT_THAT(first.read(streams_[0]), Each(runs * k));
    EXPECT_THAT(second.read(other), Each(2 * runs * k));
  }
}

/// A kernel may start before the one ahead of it ends. Each link turns the rows by one, and
/// overwrites what the link before it read.
TEST_F(OnGpu, EachLinkOfAChainSeesTheLastOnesOutput) {
  constexpr int links = 200;
  std::vector<std::pair<i64, std::string>> chains = {
      {512, "64x64x64"}, {512, "split*w"}, {511, "repack*"}, {511, "a1x1"}};
  if (describe(device_.info().target.target).tma)
    chains.insert(chains.end(), {{512, "tma"}, {512, "split*c"}, {512, "c2x2"}});
  for (const auto& chain : chains) {
    const i64 side = chain.first;
    const auto turned = [=](i64 turns) {
      return tabulate(side * side, [=](i64 i) { return (i / side + turns) % side + i % side % 3; });
    };
    const DeviceArray<f16> turn(
        tabulate(side * side, [=](i64 i) { return (i / side + 1) % side == i % side; }));
    const DeviceArray<f16> x(turned(0)), y(repeated(side * side, not_a_number));
    const Plan link =
        plan_like(chain.second, {halves(turn.data(), {side, side}), halves(x.data(), {side, side}),
                                 halves(y.data(), {side, side})});
    const Buffer workspace(device_, link.workspace_bytes());
    const auto enqueue = [&] {
      for (int i = 0; i < links; i += 2) {
        link.run({}, workspace.data(), streams_[0]);
        link.run({.b = y.data(), .c = x.data()}, workspace.data(), streams_[0]);
      }
    };
    enqueue();
    const auto graph = device_.capture(streams_[0], enqueue);
    graph->replay(streams_[0]);
    EXPECT_TRUE(x.read(streams_[0]) == turned(2 * links)) << link.choice();
  }
}

TEST_F(OnGpu, AHostPointerIsRefused) {
  const std::vector<f16> on_host(64 * 64);
  const DeviceArray<f16> a(repeated(64 * 64, 1)), c(repeated(64 * 64, 0));
  const auto call = [&] {
    gemm(halves(a.data(), {64, 64}), halves(on_host.data(), {64, 64}), halves(c.data(), {64, 64}));
  };
  EXPECT_THAT(call, raises("the pointer to b is not in the memory of"));
}

TEST_F(OnGpu, AnOutputPastFourGibibytes) {
  check_large(
      {halves(nullptr, {524291, 16}), halves(nullptr, {16, 4096}), halves(nullptr, {524291, 4096})},
      4);
}

TEST_F(OnGpu, AnExtentPast31Bits) {
  constexpr i64 m = (i64{1} << 31) + 5;
  check_large({halves(nullptr, {m, 1}), halves(nullptr, {1, 1}), halves(nullptr, {m, 1})}, 8);
}

TEST_F(OnGpu, VeryTallAndVeryWideGrids) {
  const auto floats = [](i64 rows, i64 columns) {
    return Tensor(nullptr, DataType::f32, {rows, columns});
  };
  constexpr i64 many = (1 << 24) + 1;
  check_large({floats(many, 4), floats(4, 8), floats(many, 8), {.beta = 2}}, 1);
  check_large({floats(8, 4), floats(4, many), floats(8, many), {.beta = 2}}, 1);
}

}  // namespace
}  // namespace heddle::test

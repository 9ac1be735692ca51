// How the runtime is called: bad calls, empty ones, plans used again, and threads.
#include <gmock/gmock.h>

#include <future>

#include "gemm/pinned_kernel.hpp"
#include "planner/recent_plans.hpp"
#include "support/device_array.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

using testing::Each;
constexpr DataType half = DataType::f16;

Tensor shaped(std::initializer_list<i64> extents, std::initializer_list<i64> strides = {},
              DataType type = half) {
  return {nullptr, type, extents, strides};
}

void expect_refusal(const GemmProblem& problem, const std::string& cause,
                    const PlanOptions& options = {}) {
  EXPECT_THAT([&] { plan(problem, options); }, raises(cause));
}

TEST(BadCall, ShapesAndTypes) {
  const Tensor a = shaped({4, 8}), b = shaped({8, 6}), c = shaped({4, 6});
  expect_refusal({shaped({8}), b, c}, "rank 2 or more");
  expect_refusal({a, shaped({7, 6}), c}, "a's columns and b's rows disagree");
  expect_refusal({a, b, shaped({4, 5})}, "c is f16 [4, 5]");
  expect_refusal({shaped({2, 4, 8}), b, c}, "do not broadcast");
  expect_refusal({a, shaped({2, 8, 6}), shaped({3, 4, 6})}, "do not broadcast");
  expect_refusal({a, b, shaped({4, 6}, {5, 1})}, "c overlaps itself");
  expect_refusal({a, b, shaped({2, 4, 6}, {0, 6, 1})}, "c overlaps itself");
  expect_refusal({shaped({4, 8}, {i64{1} << 62, 1}), b, c}, "more than 2^56");
  expect_refusal({shaped({4, i64{1} << 31}), shaped({i64{1} << 31, 6}), c}, "k is 2147483648");
  expect_refusal({a, shaped({8, 6}, {}, DataType::bf16), c}, "a is f16 but b is bf16");
  expect_refusal({a, b, shaped({4, 6}, {}, DataType::bf16)}, "c is bf16");
  Tensor negative = a;
  negative.extents[0] = -4;
  expect_refusal({negative, b, c}, "negative extent");
}

TEST(BadCall, Bytes) {
  const Tensor a = shaped({4, 8}, {}, DataType::i8), b = shaped({8, 6}, {}, DataType::i8);
  const Tensor exact = shaped({4, 6}, {}, DataType::i32), six = shaped({6}, {}, DataType::f32);
  expect_refusal({a, shaped({8, 6}, {}, DataType::u8), exact}, "a is i8 but b is u8");
  for (const GemmOptions& options : {GemmOptions{.alpha = 2},
                                     {.beta = 1},
                                     {.scale = six},
                                     {.bias = six},
                                     {.activation = Activation::relu}})
    expect_refusal({a, b, exact, options}, "holds the exact sums");
  expect_refusal({a, b, shaped({4, 6}), {.row_scale = six}}, "the row scale is f32 [6]");
  expect_refusal({shaped({4, 8}), shaped({8, 6}), exact}, "c is i32");
}

TEST(BadCall, Options) {
  const Tensor a = shaped({4, 8}), b = shaped({8, 6}), c = shaped({4, 6});
  const Tensor sizes = shaped({3}, {}, DataType::i32);
  expect_refusal({a, b, c, {.bias = shaped({4})}}, "the bias is f16 [4]");
  expect_refusal({a, b, c, {.row_bias = shaped({6})}}, "the row bias is f16 [6]");
  expect_refusal({a, b, c, {.bias = shaped({6}, {}, DataType::i32)}}, "the bias is i32");
  expect_refusal({a, b, c, {.residual = shaped({2, 4, 6})}}, "does not broadcast to the output");
  expect_refusal({a, b, c, {.group_sizes = sizes}}, "no grouping");
  expect_refusal({a, b, c, {.grouping = Grouping::m}}, "packed i32 vector");
  expect_refusal({a, shaped({2, 8, 6}), c, {.grouping = Grouping::m, .group_sizes = sizes}},
                 "b with 3 matrices");
  expect_refusal({a, b, c}, "not among", {.choice = "quickest"});
  expect_refusal({a, b, c}, "tile 64x64x3", {.tile = TileShape{64, 64, 3}});
  expect_refusal({a, b, c}, "each side of a tile", {.tile = TileShape{64, 0, 32}});
  expect_refusal({a, b, c, {.functor = "\nstruct Functor { oops };"}}, "functor");
}

/// Products of [side, side] matrices.
class Call : public testing::Test {
 protected:
  static constexpr i64 side = 64;

  static Tensor square(const f16* data, i64 pitch = side) {
    return {data, half, {side, side}, {pitch, 1}};
  }

  const DeviceArray<f16> ones_{repeated(2 * side * side, 1)};
  const DeviceArray<f16> c_{repeated(2 * side * side, 0)};
};

TEST_F(Call, BadPointersAreRefusedBeforeAnyLaunch) {
  const f16* ones = ones_.data();
  f16* c = c_.data();
  const Plan planned = plan({square(ones), square(ones), square(nullptr)});
  const auto expect = [&](const GemmPointers& pointers, const std::string& cause) {
    EXPECT_THAT([&] { planned.run(pointers); }, raises(cause));
  };
  expect({}, "the pointer to c is null");
  expect({.a = c + side, .c = c}, "c overlaps a");
  expect({.b = c, .c = c}, "c overlaps b");
  expect({.a = ones + 1, .c = c}, "made for a aligned to 16 bytes");
  expect({.b = reinterpret_cast<const char*>(ones) + 1, .c = c}, "not aligned to its elements");
  EXPECT_THAT(c_.read(), Each(0));
}

TEST_F(Call, ANullPointerNeverStandsForAnEarlierCallsTensor) {
  gemm(square(ones_.data()), square(ones_.data()), square(c_.data()));
  EXPECT_THAT([&] { gemm(square(nullptr), square(ones_.data()), square(c_.data())); },
              raises("the pointer to a is null"));
}

TEST_F(Call, OtherScalesShareAPlan) {
  const Tensor ones = square(ones_.data()), c = square(c_.data());
  const auto plan_for = [&](const GemmOptions& options) {
    gemm(ones, ones, c, options);
    return planner::recent_plan(ones, ones, c, options, default_device());
  };
  const Plan first = plan_for({.alpha = 2, .beta = 1});
  EXPECT_EQ(&plan_for({.alpha = 3, .beta = -0.5}).state(), &first.state());
  EXPECT_EQ(c_.read().front(), 3 * side - side);
}

TEST_F(Call, InterleavedSlicesOfOneBufferAreLegal) {
  gemm(square(ones_.data(), 2 * side), square(ones_.data(), 2 * side),
       square(ones_.data() + side, 2 * side));
  EXPECT_EQ(ones_.read(), tabulate(2 * side * side, [](i64 i) { return i / side % 2 ? side : 1; }));
}

TEST_F(Call, AnEpilogueMayReadTheOutputOnlyInPlace) {
  const Tensor ones = square(ones_.data()), c = square(c_.data());
  const Plan planned = plan({ones, ones, c, {.residual = c}});
  EXPECT_THAT([&] { planned.run({.residual = c_.data() + 1}); }, raises("c overlaps the residual"));
  EXPECT_THAT([&] { gemm(ones, ones, c, {.residual = c.transposed()}); },
              raises("c overlaps the residual"));
  planned.run();
  planned.run();
  EXPECT_EQ(c_.read().front(), 2 * side);
}

TEST_F(Call, ThreadsShareAPlanAndCallAtOnce) {
  const Tensor ones = square(ones_.data());
  const Plan planned = plan({square(nullptr), ones, square(nullptr)});
  const auto work = [&](float value) {
    Device& device = default_device();
    const Stream stream = device.create_stream();
    for (int round = 0; round < 4; ++round) {
      const DeviceArray<f16> a(repeated(side * side, value)), c(repeated(side * side, 0));
      if (round % 2 == 0) {
        gemm(square(a.data()), ones, square(c.data()), {}, stream);
      } else {
        planned.run({.a = a.data(), .c = c.data()}, nullptr, stream);
      }
      EXPECT_THAT(c.read(stream), Each(value * side));
    }
    device.destroy_stream(stream);
  };
  std::vector<std::future<void>> threads;
  for (const float value : {1.0F, 2.0F, 3.0F, 4.0F})
    threads.push_back(std::async(std::launch::async, work, value));
  for (auto& thread : threads) thread.get();
}

TEST(BadCall, Workspaces) {
  constexpr i64 side = 16, k = 8192;
  const DeviceArray<bf16> ones(repeated(4 * side * k, 1)), c(repeated(side * side, 0));
  const GemmProblem problem{Tensor(ones.data(), DataType::bf16, {side, k}),
                            Tensor(ones.data(), DataType::bf16, {k, side}),
                            Tensor(c.data(), DataType::bf16, {side, side})};
  const auto choices = choices_like({"split*w", "64x64x64"}, problem, {}, default_device().info());
  const Plan split = plan(problem, {.choice = choices.at(0)});
  EXPECT_THAT([&] { split.run({}, ones.data() + side * k + 1); }, raises("aligned to 16 bytes"));
  EXPECT_THAT([&] { split.run({}, ones.data() + 8); }, raises("the workspace overlaps"));
  EXPECT_THAT(c.read(), Each(0));
}

TEST(EmptyCall, LaunchesNothingAndNeedsNoPointers) {
  const auto grouped = [](Grouping grouping, i64 groups) {
    return GemmOptions{.grouping = grouping, .group_sizes = shaped({groups}, {}, DataType::i32)};
  };
  for (const GemmProblem& problem : std::vector<GemmProblem>{
           {shaped({0, 8}), shaped({8, 8}), shaped({0, 8})},
           {shaped({8, 8}), shaped({8, 0}), shaped({8, 0})},
           {shaped({8, 8}), shaped({0, 8, 8}), shaped({2, 0, 8, 8})},
           {shaped({0, 64}), shaped({4, 64, 64}), shaped({0, 64}), grouped(Grouping::m, 4)},
           {shaped({8, 64}), shaped({0, 64, 64}), shaped({8, 64}), grouped(Grouping::m, 0)},
           {shaped({8, 64}), shaped({64, 8}), shaped({0, 8, 8}), grouped(Grouping::k, 0)}}) {
    SCOPED_TRACE(to_string(problem));
    EXPECT_THAT(launches(problem, {}, default_device().info()), testing::IsEmpty());
    EXPECT_NO_THROW(gemm(problem.a, problem.b, problem.c, problem.options));
  }
}

}  // namespace
}  // namespace heddle::test

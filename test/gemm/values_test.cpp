// Problems with known answers, each of a kind that GEMM libraries are known to get wrong.
#include <gmock/gmock.h>

#include <cmath>

#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "support/device_array.hpp"

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;

template <class T>
Tensor tensor(T* data, std::initializer_list<i64> extents,
              std::initializer_list<i64> strides = {}) {
  const DataType type = Same<T, f16>    ? DataType::f16
                        : Same<T, bf16> ? DataType::bf16
                                        : DataType::f32;
  return {data, type, extents, strides};
}

std::vector<float> counting(i64 count) {
  return tabulate(count, [](i64 i) { return i; });
}

/// Runs the plain kernel of each device, on a [32, 64] and b [32, 64] with K contiguous.
class SpecialValues : public testing::TestWithParam<Device*> {
 protected:
  static constexpr i64 side = 32, k = 64;

  static std::vector<float> product(const std::vector<float>& a, const std::vector<float>& b) {
    Device& device = *GetParam();
    const DeviceArray<f16> on_a(a, device), on_b(b, device), on_c(repeated(side * side, 7), device);
    const GemmProblem problem{tensor(on_a.data(), {side, k}),
                              tensor(on_b.data(), {side, k}).transposed(),
                              tensor(on_c.data(), {side, side})};
    const PinnedKernel kernel(plain_family(device.info().target.target), device);
    Random random("special values");
    kernel.plan(problem, kernel.choice_for(problem, random).value_or("none")).run();
    return on_c.read();
  }
};

TEST_P(SpecialValues, AreKept) {
  const std::vector<float> tiny = repeated(side * k, 0x1p-20F), large = repeated(side * k, 1024);
  EXPECT_THAT(product(tiny, large), Each(0.0625F));
  EXPECT_THAT(product(large, tiny), Each(0.0625F));

  // A detour through bf16 would round this to 1.
  const std::vector<float> identity = tabulate(side * k, [](i64 i) { return i / k == i % k; });
  EXPECT_THAT(product(repeated(side * k, 1 + 0x1p-10F), identity), Each(1 + 0x1p-10F));

  std::vector<float> a = repeated(side * k, 1);
  a[3 * k + 63] = not_a_number;
  a[5 * k] = -infinity;
  const std::vector<float> expected = tabulate(side * side, [](i64 i) {
    return i / side == 3 ? not_a_number : i / side == 5 ? -infinity : k;
  });
  EXPECT_THAT(product(a, repeated(side * k, 1)),
              testing::Pointwise(testing::NanSensitiveFloatEq(), expected));
}

INSTANTIATE_TEST_SUITE_P(Gemm, SpecialValues, testing::ValuesIn(tested_devices()),
                         [](const auto& test) { return label_of(*test.param); });

TEST(KnownValues, TheTailOfKStopsBeforeTheNaNsAfterIt) {
  const auto check = [](i64 m, i64 n, i64 k) {
    const auto ones_then_nans = [](i64 count) {
      return tabulate(count + 256, [=](i64 i) { return i < count ? 1 : not_a_number; });
    };
    const DeviceArray<f16> a(ones_then_nans(m * k)), b(ones_then_nans(k * n));
    const DeviceArray<float> c(repeated(m * n, not_a_number));
    gemm(tensor(a.data(), {m, k}), tensor(b.data(), {k, n}), tensor(c.data(), {m, n}));
    EXPECT_THAT(c.read(), Each(k));
  };
  check(64, 64, 4097);
  if (has_gpu()) check(1000, 999, 1001);
}

TEST(KnownValues, TinyOddSizesByColumns) {
  const DeviceArray<f16> a(counting(6)), b(counting(12)), c(repeated(8, not_a_number));
  gemm(tensor(a.data(), {2, 3}, {1, 2}), tensor(b.data(), {3, 4}, {1, 3}),
       tensor(c.data(), {2, 4}, {1, 2}));
  EXPECT_THAT(c.read(), ElementsAre(10, 13, 28, 40, 46, 67, 64, 94));
}

TEST(KnownValues, BetaZeroIgnoresWhatABatchOfOutputsHeld) {
  const DeviceArray<float> a(counting(24)), b(counting(40));
  const DeviceArray<float> c(tabulate(30, [](i64 i) { return i % 2 ? not_a_number : infinity; }));
  gemm(tensor(a.data(), {2, 3, 4}), tensor(b.data(), {2, 4, 5}), tensor(c.data(), {2, 3, 5}));
  const std::vector<float> result = c.read();
  EXPECT_EQ(result.front(), 70);
  EXPECT_EQ(result.back(), 2734);
  EXPECT_THAT(result, Each(testing::Truly([](float x) { return std::isfinite(x); })));
}

TEST(KnownValues, ABiasNeedsOnlyItsElementsAlignment) {
  constexpr i64 side = 128, k = 64;
  const DeviceArray<f16> ones(repeated(side * k, 1)), c(repeated(side * side, not_a_number));
  const DeviceArray<f16> bias(tabulate(side + 1, [](i64 i) { return i - 1; }));
  gemm(tensor(ones.data(), {side, k}), tensor(ones.data(), {k, side}),
       tensor(c.data(), {side, side}), {.bias = tensor(bias.data() + 1, {side})});
  EXPECT_EQ(c.read(), tabulate(side * side, [](i64 i) { return k + i % side; }));
}

/// With ones for operands, each group's output is its share of a depth of 32.
void expect_depths(const std::vector<float>& sizes, const std::vector<float>& depths) {
  const i64 groups = std::ssize(sizes);
  const DeviceArray<int> on_sizes(sizes);
  const DeviceArray<bf16> ones(repeated(16 * 32, 1)), c(repeated(groups * 256, not_a_number));
  gemm(tensor(ones.data(), {16, 32}), tensor(ones.data(), {32, 16}),
       tensor(c.data(), {groups, 16, 16}),
       {.grouping = Grouping::k, .group_sizes = Tensor(on_sizes.data(), DataType::i32, {groups})});
  EXPECT_EQ(c.read(), tabulate(groups * 256, [&](i64 i) { return depths[i / 256]; }));
}

TEST(KnownValues, GroupsMayBeEmptyAndNeverLeaveTheirTensors) {
  expect_depths({0, 8, 8, 0, 16}, {0, 8, 8, 0, 16});
  expect_depths({-3, 9, 0x1p30F, 0x1p30F, 5}, {0, 9, 23, 0, 0});
}

/// Sums rounded to bf16 would lose the 1 beside the 256.
TEST(KnownValues, PartialSumsAreF32) {
  constexpr i64 side = 16, k = 8192;
  const DeviceArray<bf16> a(repeated(side * k, 1)), b(tabulate(k * side, [](i64 i) {
    const i64 row = i / side;
    return row == 0 ? 256 : row == 1 ? 1 : row == k - 1 ? -256 : 0;
  }));
  const DeviceInfo& device = default_device().info();
  std::vector<std::string> splits = {"split*w"};
  if (describe(device.target.target).tma) splits.emplace_back("split*c");
  for (const std::string& split : splits) {
    const DeviceArray<bf16> c(repeated(side * side, not_a_number));
    const GemmProblem problem{tensor(a.data(), {side, k}), tensor(b.data(), {k, side}),
                              tensor(c.data(), {side, side})};
    plan(problem, {.choice = choices_like({split, "64x64x64"}, problem, {}, device).at(0)}).run();
    EXPECT_THAT(c.read(), Each(1)) << split;
  }
}

class FunctorPositions : public testing::TestWithParam<std::vector<std::string>> {};

/// Four batch dimensions that cannot be joined take several launches.
TEST_P(FunctorPositions, AreTheUsersOwn) {
  constexpr i64 m = 24, n = 40, k = 512, matrices = 2 * 3 * 2 * 2;
  const DeviceArray<f16> ones(repeated(6 * n * k, 1));
  const DeviceArray<float> c(repeated(matrices * m * n, not_a_number));
  const GemmProblem problem{tensor(ones.data(), {2, 1, 2, 1, m, k}),
                            tensor(ones.data(), {3, 1, 2, n, k}).transposed(),
                            tensor(c.data(), {2, 3, 2, 2, m, n}),
                            {.functor = R"(
      struct Functor {  // {braces} and %s stay text
        HEDDLE_DEVICE float operator()(float value, heddle::Position at) const {
          return value + static_cast<float>((at.batch * 24 + at.m) * 40 + at.n);
        }
      };)"}};
  const auto choices = choices_like(GetParam(), problem, {}, default_device().info());
  plan(problem, {.choice = choices.at(0)}).run();
  EXPECT_EQ(c.read(), tabulate(matrices * m * n, [](i64 i) { return k + i; }));
}

INSTANTIATE_TEST_SUITE_P(Gemm, FunctorPositions,
                         testing::Values(std::vector<std::string>{"64x64x32"},
                                         std::vector<std::string>{"64x64x32", "t", "split*"}));

}  // namespace
}  // namespace heddle::test

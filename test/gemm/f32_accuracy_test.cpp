// f32 on the matrix cores is as good as f32 by FMA, whatever the data.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/trial.hpp"
#include "support/device_array.hpp"

namespace heddle::test {
namespace {

constexpr i64 side = 24;

/// The plan's name has this part: the terms are made by the loader, or by a pre-pass.
class F32Accuracy : public testing::TestWithParam<const char*> {
 protected:
  /// a [side, k] times the transpose of b [side, k].
  std::vector<float> product(const std::vector<float>& x, const std::vector<float>& y) const {
    const i64 k = std::ssize(x) / side;
    const DeviceArray<float> a(x, device_), b(y, device_), c(repeated(side * side, 7), device_);
    const GemmProblem problem{Tensor(a.data(), DataType::f32, {side, k}),
                              Tensor(b.data(), DataType::f32, {side, k}).transposed(),
                              Tensor(c.data(), DataType::f32, {side, side})};
    plan(problem,
         {.choice =
              choices_like({"wgmma", "64x64x32", GetParam()}, problem, {}, device_.info()).at(0)},
         device_)
        .run();
    return c.read();
  }

  /// A chain of FMAs, which is what SGEMM is, decides where Inf and NaN belong and how large the
  /// error may be.
  void compare(const std::vector<float>& a, const std::vector<float>& b,
               const std::string& what) const {
    const i64 k = std::ssize(a) / side;
    const std::vector<float> c = product(a, b);
    double worst = 0, worst_of_chain = 0;
    for (i64 i = 0; i < side * side; ++i) {
      float chain = 0;
      double exact = 0, size = 0;
      for (i64 term = 0; term < k; ++term) {
        const float x = a[i / side * k + term], y = b[i % side * k + term];
        chain = std::fma(x, y, chain);
        exact += static_cast<double>(x) * y;
        size += std::abs(static_cast<double>(x) * y);
      }
      if (std::isnan(chain)) {
        ASSERT_TRUE(std::isnan(c[i])) << what << " at " << i;
      } else if (std::isinf(chain) || size == 0) {
        ASSERT_EQ(c[i], chain) << what << " at " << i;
      } else {
        ASSERT_TRUE(std::isfinite(c[i])) << what << " at " << i;
        worst = std::max(worst, std::abs(c[i] - exact) / size);
        worst_of_chain = std::max(worst_of_chain, std::abs(chain - exact) / size);
      }
    }
    EXPECT_LE(worst, 2 * worst_of_chain) << what << " with k = " << k;
  }

  /// With a full mantissa, either sign, and an exponent in a range.
  float drawn(int least, int most) {
    const double size = std::ldexp(random_.between(1 << 23, (1 << 24) - 1),
                                   static_cast<int>(random_.between(least, most)) - 23);
    return static_cast<float>(random_.between(0, 1) == 0 ? size : -size);
  }
  std::vector<float> matrix(i64 k, int least, int most) {
    return tabulate(side * k, [&](i64) { return drawn(least, most); });
  }

  Random random_{"f32"};
  Device& device_ = has_gpu() && default_device().info().target.target == Target::sm_90a
                        ? default_device()
                        : device_for("emu:sm_90a");
};

TEST_P(F32Accuracy, IsWithinTwiceThatOfFma) {
  for (const i64 k : {1, 3, 35, 1001}) {
    std::vector<float> a = matrix(k, -3, 1), b = matrix(k, -3, 1);
    compare(a, b, "mixed signs");
    for (float& x : a) x = std::abs(x);
    for (float& y : b) y = std::abs(y);
    compare(a, b, "positive");
    for (i64 i = 1; i < side * k; i += 2) a[i] = -a[i - 1], b[i] = std::nextafter(b[i - 1], 9.0F);
    compare(a, b, "cancelling");
    compare(matrix(k, -30, 30), matrix(k, -30, 30), "spread");
    compare(matrix(k, -149, -120), matrix(k, 40, 70), "subnormal");
    compare(matrix(k, -75, -60), matrix(k, -75, -60), "underflowing");
    compare(matrix(k, -149, 127), matrix(k, -149, -15), "the whole range");
  }
}

TEST_P(F32Accuracy, TheIdentityChangesNothing) {
  std::vector<float> a = matrix(side, -149, 127);
  a[0] = FLT_MAX, a[1] = FLT_TRUE_MIN;
  const auto identity = tabulate(side * side, [](i64 i) { return i % (side + 1) == 0; });
  EXPECT_EQ(product(a, identity), a);
  a = matrix(side, -149, 60);  // which no thread sums again
  EXPECT_EQ(product(a, identity), a);
}

TEST_P(F32Accuracy, InfAndNanAppearJustWhereTheyBelong) {
  constexpr i64 k = 35;
  std::vector<float> a = matrix(k, -3, -2), b = matrix(k, -3, -2);
  a[2 * k] = infinity, a[5 * k + 1] = -infinity, a[5 * k + 34] = infinity, b[3 * k] = 0;
  a[9 * k + 7] = bit_cast<float>(0x7f800001U), a[11 * k + 3] = FLT_MAX, b[4 * k + 3] = 2;
  // Each product is in range, and so is their sum, though not once they are scaled.
  a[13 * k] = 0x1p60F, a[13 * k + 33] = -0x1.8p60F, b[7 * k] = b[7 * k + 33] = 0x1p60F;
  compare(a, b, "special values");
}

TEST(F32Terms, KeepTheirLayoutWhenASingleLineIsPadded) {
  Device& device = device_for("emu:sm_90a");
  const auto matrix = [](i64 rows, i64 columns, i64 row_stride, i64 column_stride) {
    return Tensor(nullptr, DataType::f32, {rows, columns}, {row_stride, column_stride});
  };
  reference::Trial trial(device, {matrix(1, 5, 0, 2), matrix(5, 3, 3, 1), matrix(1, 3, 3, 1)});
  const auto choices =
      choices_like({"wgmma", "64x64x32", "repackAB"}, trial.problem(), {}, device.info());
  EXPECT_EQ(trial.verify(plan(trial.problem(), {.choice = choices.at(0)}, device)).fault, "");
}

INSTANTIATE_TEST_SUITE_P(Gemm, F32Accuracy, testing::Values("copy", "repackAB"));

}  // namespace
}  // namespace heddle::test

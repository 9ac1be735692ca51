// Targets: sm_90a gfx942
#include "heddle/thread/activation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "heddle/arch/launch.hpp"
#include "support/device_array.hpp"

namespace heddle::test {

template <Activation Kind>
struct Activating {
  struct Arguments {
    float* values;
    int count;
  };
  static constexpr int threads = 64;
  static constexpr int min_blocks = 1;
  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    for (int i = arch::thread_index(); i < arguments.count; i += threads)
      arguments.values[i] = activate<Kind>(arguments.values[i]);
  }
};

namespace {

template <Activation Kind>
std::vector<float> activated(const std::vector<float>& inputs) {
  const DeviceArray<float> values(inputs);
  arch::launch<Activating<Kind>>({.blocks = 1, .threads = Activating<Kind>::threads},
                                 {values.data(), static_cast<int>(inputs.size())}, nullptr);
  return values.read();
}

/// Every 1/256 from -20 to 20, and powers of two up to the largest.
std::vector<float> finite_inputs() {
  std::vector<float> inputs =
      tabulate(40 * 256, [](i64 i) { return static_cast<double>(i) / 256 - 20; });
  for (int power = -126; power <= 127; ++power)
    inputs.insert(inputs.end(), {std::ldexp(1.0F, power), std::ldexp(-1.0F, power)});
  return inputs;
}

/// The tolerance is relative to the input, or absolute for inputs under 1.
template <Activation Kind, class Exact>
void check(Exact exact, double tolerance) {
  const std::vector<float> inputs = finite_inputs(), results = activated<Kind>(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double x = inputs[i];
    ASSERT_NEAR(results[i], exact(x), tolerance * std::max(1.0, std::min(std::abs(x), 20.0)))
        << "at " << x;
  }
  const std::vector<float> specials = activated<Kind>({not_a_number, infinity, -infinity});
  EXPECT_TRUE(std::isnan(specials[0]));
  EXPECT_EQ(specials[1], exact(infinity));
  // Where the formula itself gives -Inf times 0, its NaN is as right as its limit.
  EXPECT_TRUE(std::isnan(specials[2]) ? std::isnan(exact(-infinity))
                                      : std::abs(specials[2]) <= tolerance);
}

constexpr double few_roundings = 0x1p-21;

TEST(Activation, Relu) {
  check<Activation::relu>([](double x) { return std::max(x, 0.0); }, 0);
}

TEST(Activation, Relu6) {
  check<Activation::relu6>([](double x) { return std::clamp(x, 0.0, 6.0); }, 0);
}

TEST(Activation, Gelu) {
  check<Activation::gelu>([](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); },
                          few_roundings);
}

TEST(Activation, GeluTanh) {
  const auto exact = [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  };
  check<Activation::gelu_tanh>(exact, few_roundings);
}

TEST(Activation, Silu) {
  check<Activation::silu>([](double x) { return x / (1 + std::exp(-x)); }, few_roundings);
}

}  // namespace
}  // namespace heddle::test

#include "tuner/limits.hpp"

#include <gtest/gtest.h>

namespace heddle::tuner {
namespace {

using enum DataType;

GemmProblem cube(std::int64_t side, DataType type = f16) {
  const Tensor square(nullptr, type, {side, side});
  return {square, square, square};
}

TEST(Limits, FollowTheOptionsThatChangeTheInstruction) {
  GemmProblem rounded = cube(64, f32), sparse = cube(64);
  rounded.options.tf32 = true;
  sparse.options.a_metadata = Tensor(nullptr, i32, {64, 2});
  EXPECT_EQ(h100_limits(rounded).tflop_s, 400);
  EXPECT_EQ(h100_limits(sparse).tflop_s, 1600);
  EXPECT_EQ(h100_limits(sparse).tb_s, 3);
}

TEST(Floor, IsTheSlowerOfArithmeticAndMemory) {
  EXPECT_NEAR(h100_floor_us({cube(4096), {}}), 171.8 + 1.5, 0.01);
  EXPECT_NEAR(h100_floor_us({cube(4096, f32), {}}), 1033.38 + 1.5, 0.01);

  // The weights of an empty group are not read: 2 x 3 MB of b, and 0.015 MB of a and c.
  const GemmProblem grouped{Tensor(nullptr, f16, {3, 1500}),
                            Tensor(nullptr, f16, {3, 1500, 1000}),
                            Tensor(nullptr, f16, {3, 1000}),
                            {.grouping = Grouping::m}};
  EXPECT_NEAR(h100_floor_us({grouped, std::vector{1, 0, 2}}), 2.005 + 1.5, 1e-9);
}

}  // namespace
}  // namespace heddle::tuner

// Products of i8 and u8, and the scales that turn their sums back into numbers.
#include <gmock/gmock.h>

#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/trial.hpp"
#include "support/device_array.hpp"

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct Shape {
  DataType input = DataType::i8;
  DataType output = DataType::i32;
  i64 m = 0, n = 0, k = 0;
  i64 batch = 1;
  bool along_k = true;  ///< whether a and b are contiguous along it
  int offset = 0;       ///< of a and b from an aligned address
};

GemmProblem problem_of(const Shape& s) {
  const auto operand = [&](int slot, i64 rows) {
    const void* data = reference::placeholder(slot, s.offset);
    return s.along_k ? Tensor(data, s.input, {s.batch, rows, s.k})
                     : Tensor(data, s.input, {s.batch, s.k, rows}).transposed();
  };
  GemmProblem problem{operand(0, s.m), operand(1, s.n).transposed(),
                      Tensor(nullptr, s.output, {s.batch, s.m, s.n})};
  if (s.output != DataType::i32) {
    // Small enough that most results are not saturated.
    problem.options = {.alpha = 0x1p-9F,
                       .scale = Tensor(nullptr, DataType::f32, {s.n}),
                       .row_scale = Tensor(nullptr, DataType::f32, {s.m}),
                       .bias = Tensor(nullptr, DataType::f32, {s.n})};
  }
  return problem;
}

/// Runs the plainest plan whose name has these parts.
void verify(Device& device, const Shape& shape, const std::vector<std::string>& parts,
            const PlanOptions& options = {}) {
  reference::Trial trial(device, problem_of(shape));
  const std::string choice = choices_like(parts, trial.problem(), options, device.info()).at(0);
  const reference::Verdict verdict = trial.verify(plan(
      trial.problem(), {.tile = options.tile, .atom = options.atom, .choice = choice}, device));
  EXPECT_TRUE(verdict.correct()) << verdict.fault << ", by " << choice << " for "
                                 << to_string(trial.problem().a) << " times "
                                 << to_string(trial.problem().b);
}

class Bytes : public testing::TestWithParam<Device*> {};

TEST_P(Bytes, SumExactly) {
  Random random("exact bytes");
  for (int i = 0; i < cases(6); ++i) {
    verify(*GetParam(),
           {.input = i % 2 == 0 ? DataType::i8 : DataType::u8,
            .m = random.between(2, 150),
            .n = random.between(2, 150),
            .k = 16 * random.between(1, 30),
            .batch = random.between(1, 2)},
           {}, {.tile = TileShape{64, 64, 128}});
  }
}

INSTANTIATE_TEST_SUITE_P(Gemm, Bytes, testing::ValuesIn(tested_devices()),
                         [](const auto& test) { return label_of(*test.param); });

/// These differ little among the targets, so one of each vendor runs them.
class BytePaths : public Bytes {};

TEST_P(BytePaths, AreTransposedOrRealignedByAPrePass) {
  Random random("pre-pass");
  for (int i = 0; i < cases(9); ++i) {
    // Whole words are transposed in registers, and anything else is gathered.
    const int unit = i % 3 == 0 ? 4 : 1;
    verify(*GetParam(),
           {.m = unit * random.between(2, 40),
            .n = unit * random.between(2, 40),
            .k = random.between(2, 200),
            .batch = random.between(1, 3),
            .along_k = i % 3 == 1,
            .offset = unit * static_cast<int>(random.between(1, 3))},
           {"repackAB"}, {.tile = TileShape{64, 64, 128}});
  }
}

TEST_P(BytePaths, AreGatheredByTheLoader) {
  Random random("gathered");
  for (int i = 0; i < cases(4); ++i) {
    verify(*GetParam(),
           {.m = random.between(2, 90),
            .n = random.between(2, 90),
            .k = i == 0 ? 0 : random.between(2, 150),
            .along_k = false,
            .offset = 1},
           {"a1x1", "128x64x*"});
  }
}

TEST_P(BytePaths, AreRequantised) {
  for (const DataType output : {DataType::i8, DataType::u8, DataType::bf16})
    verify(*GetParam(), {.output = output, .m = 70, .n = 136, .k = 96, .batch = 2},
           {"128x128x128"});
}

/// 140,000 products of u8 pass 2^31, where a float has long lost the last digits.
TEST_P(BytePaths, SplitAlongKWithoutRounding) {
  std::vector<std::string> splits = {"split*w"};
  if (describe(GetParam()->info().target.target).tma) splits.emplace_back("split*c");
  for (const std::string& split : splits) {
    verify(*GetParam(), {.input = DataType::u8, .m = 5, .n = 9, .k = 140'000},
           {split, "64x64x128"});
    verify(*GetParam(), {.output = DataType::i8, .m = 9, .n = 20, .k = 512},
           {split, "64x64x128", "t"});
  }
}

std::vector<Device*> one_of_each_vendor() {
  std::vector<Device*> devices = {&device_for("emu:sm_90a"), &device_for("emu:gfx942")};
  if (has_gpu()) devices.push_back(&default_device());
  return devices;
}

INSTANTIATE_TEST_SUITE_P(Gemm, BytePaths, testing::ValuesIn(one_of_each_vendor()),
                         [](const auto& test) { return label_of(*test.param); });

TEST(ByteAtoms, OtherThanTheDefault) {
  const Shape shape{.m = 70, .n = 90, .k = 272};
  verify(default_device(), shape, {"64x64x128"}, {.atom = AtomKind::dlops});
  for (const char* target : {"emu:gfx90a", "emu:gfx942"})
    verify(device_for(target), shape, {"64x64x128", "i32"});
  if (describe(default_device().info().target.target).vendor == Vendor::nvidia)
    verify(default_device(), shape, {"64x64x128"}, {.atom = AtomKind::mma});
}

/// Random u8 saturate every output, so the first pass must not.
TEST(KnownBytes, VerificationSeesThroughSaturation) {
  const Tensor square(nullptr, DataType::u8, {32, 32}), wide(nullptr, DataType::u8, {32, 4096});
  reference::Trial trial(default_device(), {wide, wide.transposed(), square});
  const auto saturate = [&] { default_device().fill(trial.problem().c.data, 255, 32 * 32); };
  EXPECT_FALSE(trial.verify(saturate).correct());
}

TEST(KnownBytes, RoundToEvenAndSaturate) {
  const DeviceArray<i8> a({1, 10}), b({1, 5, 7, -5, 0, 0, 0, 0, 0, 0, 100, -100}),
      c(repeated(6, 9));
  gemm(Tensor(a.data(), DataType::i8, {1, 2}), Tensor(b.data(), DataType::i8, {2, 6}),
       Tensor(c.data(), DataType::i8, {1, 6}), {.alpha = 0.5F});
  EXPECT_THAT(c.read(), ElementsAre(0, 2, 4, -2, 127, -128));

  gemm(Tensor(a.data(), DataType::i8, {1, 2}), Tensor(b.data(), DataType::i8, {2, 6}),
       Tensor(c.data(), DataType::i8, {1, 6}), {.alpha = not_a_number});
  EXPECT_THAT(c.read(), Each(0));
}

TEST(KnownBytes, ScalesServeFloatsToo) {
  const DeviceArray<f16> a({1, 2, 3, 4}), identity({1, 0, 0, 1}), c(repeated(4, not_a_number));
  const DeviceArray<float> scale({1, 10}), row_scale({0.5F, 2});
  const auto matrix = [](const DeviceArray<f16>& x) {
    return Tensor(x.data(), DataType::f16, {2, 2});
  };
  gemm(matrix(a), matrix(identity), matrix(c),
       {.scale = Tensor(scale.data(), DataType::f32, {2}),
        .row_scale = Tensor(row_scale.data(), DataType::f32, {2})});
  EXPECT_THAT(c.read(), ElementsAre(0.5F, 10, 6, 80));
}

}  // namespace
}  // namespace heddle::test

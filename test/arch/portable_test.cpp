// The intrinsics that every target has. A row of a failure is a thread.
#include <cmath>

#include "arch/harness.hpp"

namespace heddle::testing_arch {
namespace {

enum Which { dots, rounding, bytes_and_lanes, approximations };

KernelSource kernel() {
  return probe_kernel("portable_probe", R"(
template <Target>
HEDDLE_DEVICE void run(const Probe& probe) {
  if (probe.which == 0) {
    const auto pair = [&](auto type, int first) { return read<Vec<decltype(type), 2>>(probe, 6, first); };
    const int bytes = dot(read<Vec<i8, 4>>(probe, 6, 4), read<Vec<i8, 4>>(probe, 6, 5), 7);
    write(probe, Vec<float, 3>{{dot(pair(f16{}, 0), pair(f16{}, 1), 0.5F),
                                dot(pair(bf16{}, 2), pair(bf16{}, 3), 0.5F), bit_cast<float>(bytes)}});
  } else if (probe.which == 1) {
    const auto x = read<Vec<float, 2>>(probe, 2, 0);
    write(probe, Vec<u32, 4>{{round_pair<f16>(x[0], x[1]).words[0], round_pair<bf16>(x[0], x[1]).words[0],
                              f16(x[0]).bits, bit_cast<u32>(float{f16(x[1])})}});
  } else if (probe.which == 2) {
    const auto x = read<Vec<u32, 4>>(probe, 4, 0);
    write(probe, Vec<u32, 4>{{permute_bytes(x[0], x[1], x[2] & 0x7777), shuffle_xor(x[3], 1),
                              shuffle_xor(x[3], wave_size - 3),
                              static_cast<u32>(uniform(thread_index() / wave_size) + block_count())}});
  } else {
    const auto x = read<float>(probe, 1, 0);
    write(probe, Vec<float, 2>{{arch::exp2(x), reciprocal(x)}});
  }
})");
}

class Portable : public OnDevice {
 protected:
  static constexpr int threads = 128;
  static constexpr LaunchShape shape{.threads = threads};
  bool suits(const TargetInfo& /*target*/) const override { return true; }
};

TEST_P(Portable, DotProductsKeepSubnormalsAndSigns) {
  const SmallIntegers a(threads, 2, random_);
  const SmallIntegers b(threads, 2, random_);
  Words input = random_words(6 * threads);
  Words expected;
  for (int thread = 0; thread < threads; ++thread) {
    // In odd threads A is subnormal, and B large.
    const auto scaled = [&](float value, int exponent) {
      return std::ldexp(value, thread % 2 * exponent);
    };
    int bytes = 7;
    for (int i = 0; i < 2; ++i) {
      put(input, 12 * thread + i, f16(scaled(a(thread, i), -20)));
      put(input, 12 * thread + 2 + i, f16(scaled(b(thread, i), 14)));
      put(input, 12 * thread + 4 + i, bf16(scaled(a(thread, i), -130)));
      put(input, 12 * thread + 6 + i, bf16(scaled(b(thread, i), 124)));
    }
    for (int shift = 0; shift < 32; shift += 8) {
      bytes += static_cast<i8>(input[6 * thread + 4] >> shift) *
               static_cast<i8>(input[6 * thread + 5] >> shift);
    }
    const auto sum = bit_cast<u32>(0.5F + scaled(a.dot(thread, b, thread, 0), -6));
    expected.insert(expected.end(), {sum, sum, static_cast<u32>(bytes)});
  }
  expect_output(kernel(), shape, {.which = dots}, input, expected, 3);
}

TEST_P(Portable, RoundsAsTheNumberTypesDo) {
  // Ties of f16 and of bf16, f16's overflow and its subnormals, then random values.
  std::vector<float> values = {2049,  2051,     257,      -259,  65519,
                               65520, 0x1p-25F, 0x3p-25F, -0.0F, 1e38F};
  while (values.size() < 2 * threads) {
    values.push_back(std::ldexp(static_cast<float>(static_cast<int>(random_())),
                                -static_cast<int>(random_() % 60)));
  }
  Words input;
  Words expected;
  for (int i = 0; i < 2 * threads; ++i) {
    put(input, i, values[i]);
    put(expected, i / 2 * 8 + i % 2, f16(values[i]));
    put(expected, i / 2 * 8 + 2 + i % 2, bf16(values[i]));
    put(expected, i / 2 * 4 + 2 + i % 2,
        i % 2 == 0 ? f16(values[i]).bits : bit_cast<u32>(float{f16(values[i])}));
  }
  expect_output(kernel(), shape, {.which = rounding}, input, expected, 4);
}

TEST_P(Portable, PermutesBytesAndShufflesLanes) {
  const int wave = target().wave_size;
  const Words input = random_words(4 * threads);
  Words expected;
  for (int thread = 0; thread < threads; ++thread) {
    const u64 both = u64{input[4 * thread + 1]} << 32 | input[4 * thread];
    for (int i = 0; i < 4; ++i) {
      put(expected, 16 * thread + i,
          static_cast<u8>(both >> 8 * (input[4 * thread + 2] >> 4 * i & 7)));
    }
    expected.insert(expected.end(),
                    {input[4 * (thread ^ 1) + 3], input[4 * (thread ^ (wave - 3)) + 3],
                     static_cast<u32>(thread / wave + 1)});
  }
  expect_output(kernel(), shape, {.which = bytes_and_lanes}, input, expected, 4);
}

TEST_P(Portable, ApproximatesWithinTwoUnitsInTheLastPlace) {
  Words input;
  for (int thread = 0; thread < threads; ++thread)
    put(input, thread, 0.37F * static_cast<float>(thread) - 20);
  const Words output = output_of(kernel(), shape, {.which = approximations}, input, 2 * threads);
  for (int thread = 0; thread < threads; ++thread) {
    const double x = bit_cast<float>(input[thread]);
    EXPECT_NEAR(output[2 * thread], bit_cast<u32>(static_cast<float>(std::exp2(x))), 2) << x;
    EXPECT_NEAR(output[2 * thread + 1], bit_cast<u32>(static_cast<float>(1 / x)), 2) << x;
  }
}

INSTANTIATE_TEST_SUITE_P(On, Portable, testing::Values("sm_90a", "gfx90a", "gfx1100", "gpu"),
                         device_name);

}  // namespace
}  // namespace heddle::testing_arch

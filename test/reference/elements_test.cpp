#include "reference/elements.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "heddle/core/number.hpp"
#include "reference/scratch.hpp"

namespace heddle::reference {
namespace {

TEST(Elements, EverySixteenBitNumberDecodesAsTheKernelsRead) {
  for (u32 bits = 0; bits <= 0xffff; ++bits) {
    const auto narrow = static_cast<u16>(bits);
    for (const auto& [format, wanted] :
         {std::pair<Format, float>{Format::f16, f16::from_bits(narrow)},
          {Format::bf16, bf16::from_bits(narrow)}}) {
      ASSERT_EQ(is_nan(bits, format), std::isnan(wanted)) << bits;
      ASSERT_TRUE(std::isnan(wanted) || decode(bits, format) == wanted) << bits;
    }
  }
}

TEST(Elements, RandomDataIsUniformExactAndFullOfBits) {
  constexpr int count = 100'000;
  for (const Format format : {Format::f16, Format::bf16, Format::f32}) {
    const Pattern pattern{format, Data::random, 5};
    double sum = 0, squares = 0, odd = 0;
    for (int offset = 0; offset < count; ++offset) {
      const double value = pattern.at(offset);
      ASSERT_EQ(decode(encode(value, format), format), value);
      ASSERT_GE(std::abs(value), 0x1p-14F);
      sum += value;
      squares += value * value;
      odd += static_cast<double>(encode(value, format) & 1);
    }
    EXPECT_NEAR(sum / count, 0, 0.01);
    EXPECT_NEAR(squares / count, 1.0 / 3, 0.01);
    EXPECT_NEAR(odd / count, 0.5, 0.01);
    EXPECT_TRUE(is_nan(poison_bits(format), format));
  }
}

TEST(Elements, SumsOfSignsStaySmall) {
  const Pattern a{Format::bf16, Data::signs, 1, 1, false};
  const Pattern b{Format::bf16, Data::signs, 2, -3, true};
  double sum = 0;
  for (i64 k = 0; k < 500'000; ++k) {
    sum += a.at(k, k) * b.at(-3 * k, k);
    ASSERT_LE(std::abs(sum), cancel_distance);
  }
}

// The emulator takes a plain loop in place of this kernel, so it is launched here by hand.
TEST(Elements, TheKernelFillsAndCountsAsTheHostDoes) {
  Device& device = default_device();
  constexpr i64 rows = 37, columns = 41, pitch = 50;
  constexpr int blocks = 2;
  const Buffer memory(device, rows * pitch * sizeof(u16));
  const Buffer results(device, blocks * job_threads * sizeof(Tally));
  device.fill(memory.data(), 0, memory.bytes());
  const Pattern pattern{Format::f16, Data::random, 9};
  for (const Task task : {Task::fill, Task::tally}) {
    const Layout layout{rows * columns, 2, {{columns, 1, true}, {rows, pitch, false}}};
    const Job job{task, memory.data(), pattern, layout, nullptr, results.data()};
    device.load(job_kernel()).launch({blocks, job_threads}, &job, sizeof job, nullptr);
  }

  std::vector<u16> bits(rows * pitch);
  device.copy(bits.data(), memory.data(), memory.bytes());
  for (i64 offset = 0; offset < rows * pitch; ++offset) {
    ASSERT_EQ(decode(bits[offset], Format::f16), offset % pitch < columns ? pattern.at(offset) : 0);
  }
  std::vector<Tally> tallies(blocks * job_threads);
  device.copy(tallies.data(), results.data(), results.bytes());
  i64 written = 0;
  for (const Tally& tally : tallies) written += tally.written;
  EXPECT_EQ(written, rows * columns);
}

}  // namespace
}  // namespace heddle::reference

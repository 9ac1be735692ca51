// Every code of every narrow float, against the formats' definitions in double arithmetic.
#include "heddle/core/number.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

namespace heddle {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

struct Format {
  int mantissa_bits;
  int bias;
  double largest;
  bool has_infinity;
  bool has_negative_zero;

  /// The value of a code without its sign, as if the exponents had no end.
  double magnitude(int code) const {
    const int one = 1 << mantissa_bits;
    const int exponent = code / one;
    return exponent == 0 ? std::ldexp(code, 1 - bias - mantissa_bits)
                         : std::ldexp(one + code % one, exponent - bias - mantissa_bits);
  }

  /// What a value on the format's grid, or past its end, is stored as.
  double limited(double value) const {
    if (value == 0 && !has_negative_zero) return 0;
    if (std::abs(value) <= largest) return value;
    return has_infinity ? value * HUGE_VAL : std::nan("");
  }

  double rounded(double value) const {
    if (value == 0 || !std::isfinite(value)) return limited(value);
    const double step = std::ldexp(1, std::max(std::ilogb(value), 1 - bias) - mantissa_bits);
    return limited(std::nearbyint(value / step) * step);
  }
};

Format format_of(f16) { return {10, 15, 65504, true, true}; }
Format format_of(bf16) { return {7, 127, 0x1.fep127, true, true}; }
Format format_of(e4m3) { return {3, 7, 448, false, true}; }
Format format_of(e5m2) { return {2, 15, 57344, true, true}; }
Format format_of(e4m3fnuz) { return {3, 8, 240, false, false}; }
Format format_of(e5m2fnuz) { return {2, 16, 57344, false, false}; }

bool identical(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class T>
class Narrow : public testing::Test {
 protected:
  static constexpr int sign_bit = 1 << (bits_of<T> - 1);
  const Format format_ = format_of(T{});

  testing::AssertionResult rounds_correctly(float value) const {
    const float actual = T(value);
    const double expected = format_.rounded(value);
    if (identical(actual, expected)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << value << " became " << actual << ", not " << expected;
  }
};
using Floats = testing::Types<f16, bf16, e4m3, e5m2, e4m3fnuz, e5m2fnuz>;
TYPED_TEST_SUITE(Narrow, Floats);

TYPED_TEST(Narrow, DecodesEveryCode) {
  const Format& format = this->format_;
  for (int code = 0; code < 2 * this->sign_bit; ++code) {
    const int unsigned_code = code % this->sign_bit;
    double expected =
        format.limited((code < this->sign_bit ? 1 : -1) * format.magnitude(unsigned_code));
    const bool past_infinity = format.magnitude(unsigned_code - 1) > format.largest;
    if (past_infinity || (code == this->sign_bit && !format.has_negative_zero))
      expected = std::nan("");
    const float actual = TypeParam::from_bits(static_cast<typename TypeParam::Bits>(code));
    ASSERT_PRED2(identical, actual, expected) << "code " << code;
  }
}

TYPED_TEST(Narrow, RoundsAtAndBesideEveryValueAndEveryTie) {
  const Format& format = this->format_;
  for (int code = 0; format.magnitude(code) <= format.largest; ++code) {
    const double exact = format.magnitude(code);
    const double tie = (exact + format.magnitude(code + 1)) / 2;
    for (const double point : {exact, -exact, tie, -tie}) {
      const auto value = static_cast<float>(point);
      ASSERT_TRUE(this->rounds_correctly(value));
      ASSERT_TRUE(this->rounds_correctly(std::nextafter(value, infinity)));
      ASSERT_TRUE(this->rounds_correctly(std::nextafter(value, -infinity)));
    }
  }
}

TYPED_TEST(Narrow, RoundsSpecialAndRandomFloats) {
  // Infinities, the largest floats, and NaNs whose payload lies in the dropped bits or fills them.
  for (const u32 bits : {0x7f800000U, 0xff800000U, 0x7f7fffffU, 0xff7fffffU, 0x7f800001U, ~0U}) {
    EXPECT_TRUE(this->rounds_correctly(bit_cast<float>(bits)));
  }
  std::mt19937 random(3);
  for (int i = 0; i < 100000; ++i) {
    ASSERT_TRUE(this->rounds_correctly(bit_cast<float>(static_cast<u32>(random()))));
  }
}

template <class T>
void expect_one_nan_and_one_zero() {
  for (int code = 0; code < 256; ++code) {
    const float value = T::from_bits(static_cast<u8>(code));
    EXPECT_EQ(std::isnan(static_cast<float>(f16(value))), code == 0x80) << code;
    EXPECT_EQ(std::isnan(static_cast<float>(bf16(value))), code == 0x80) << code;
  }
  for (const float value : {-0.0F, -1e-7F, static_cast<float>(e4m3::from_bits(0x80))}) {
    EXPECT_EQ(T(value).bits, 0) << value;
  }
}

TEST(Fnuz, KeepsItsNanAndMakesNoneOfNegativeZero) {
  expect_one_nan_and_one_zero<e4m3fnuz>();
  expect_one_nan_and_one_zero<e5m2fnuz>();
}

TEST(Number, ConvertsInConstantExpressions) {
  constexpr f16 half(0.5F);
  constexpr float smallest = f16::from_bits(1);
  EXPECT_EQ(half.bits, 0x3800);
  EXPECT_EQ(smallest, 0x1p-24F);
}

TEST(Number, U4KeepsFourBits) {
  EXPECT_EQ(u4(0x1d), 13);
  EXPECT_EQ(bits_of<const u4>, 4);
}

}  // namespace
}  // namespace heddle

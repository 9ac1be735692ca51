#include "heddle/core/integer.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <random>
#include <vector>

#include "heddle/core/divisor.hpp"
#include "heddle/core/static_for.hpp"
#include "heddle/core/tuple.hpp"

namespace heddle {
namespace {

TEST(Integer, StaticOperandsGiveStaticResults) {
  static_assert(Same<decltype(7_c + 2_c), Int<9>>);
  static_assert(Same<decltype(2_c - 7_c), Int<-5>>);
  static_assert(Same<decltype(7_c * -2_c), Int<-14>>);
  static_assert(Same<decltype(7_c / 2_c), Int<3>>);
  static_assert(Same<decltype(7_c % 4_c), Int<3>>);
  static_assert(Same<decltype(6_c ^ 3_c), Int<5>>);
  static_assert(Same<decltype(ceil_div(7_c, 2_c)), Int<4>>);
  static_assert(Same<decltype(round_up(7_c, 4_c)), Int<8>>);
  static_assert(Same<decltype(1'024_c), Int<1024>>);
  EXPECT_EQ(65536_c * 65536_c, 4294967296);
}

TEST(Integer, OneDynamicOperandGivesADynamicResult) {
  static_assert(Same<decltype(7_c + 2), int>);
  static_assert(Same<decltype(4294967296_c + 2), i64>);
  EXPECT_EQ(ceil_div(8, 4_c), 2);
  EXPECT_EQ(ceil_div(9_c, 4), 3);
  EXPECT_EQ(ceil_div(0, 4), 0);
  EXPECT_EQ(round_up(9, 4_c), 12);
}

TEST(Integer, UnsignedValuesBecomeSignedWithoutLoss) {
  EXPECT_EQ(-as_signed(UINT_MAX), -4294967295);
  EXPECT_EQ(-as_signed(u16{65535}), -65535);
  EXPECT_EQ(widen(INT_MAX) * 2, 4294967294);
  static_assert(Same<decltype(widen(3_c)), Int<3>>);
  static_assert(!Integer<float> && !Integer<bool> && !Integer<char>);
}

TEST(Integer, PowersOfTwo) {
  for (const i64 value : {1L, 2L, 1L << 40}) EXPECT_TRUE(is_power_of_two(value)) << value;
  for (const i64 value : {0L, -2L, 6L}) EXPECT_FALSE(is_power_of_two(value)) << value;
  EXPECT_EQ(power_of_two_in(24, 16), 8);
  EXPECT_EQ(power_of_two_in(-24, 16), 8);
  EXPECT_EQ(power_of_two_in(64, 16), 16);
  EXPECT_EQ(power_of_two_in(0, 16), 16);
}

TEST(StaticFor, VisitsConstantIndicesWithTheLastFastest) {
  std::vector<int> visited;
  static_for<2, 1, 3>(
      [&](auto i, auto j, auto k) { visited.push_back(Int<100 * i + 10 * j + k>{}); });
  EXPECT_EQ(visited, (std::vector{0, 1, 2, 100, 101, 102}));
}

TEST(StaticFor, VisitsNothingOfAnEmptySpace) {
  int calls = 0;
  static_for<3, 0>([&](auto, auto) { ++calls; });
  EXPECT_EQ(calls, 0);
  static_assert(Same<MakeSequence<0>, Sequence<>>);
  static_assert(Same<MakeSequence<5>, Sequence<0, 1, 2, 3, 4>>);
}

TEST(Tuple, StoresOnlyItsDynamicMembers) {
  const auto mixed = tuple_of(1_c, 2, 1_c, tuple_of(1_c, 1_c), tuple_of(1_c, 5));
  EXPECT_EQ(sizeof(mixed), 2 * sizeof(int));
  EXPECT_EQ(get<1>(mixed), 2);
  EXPECT_EQ(get<1>(get<4>(mixed)), 5);
  static_assert(Same<decltype(get<2>(mixed)), Int<1>>);
  static_assert(Static<Tuple<Int<1>, Int<1>, Tuple<>>>);
}

TEST(Divisor, AgreesWithDivision) {
  std::mt19937 random(1);
  const auto of_any_size = [&] { return static_cast<int>(random() >> (1 + random() % 31)); };
  std::vector<int> divisors = {INT_MAX};
  for (int bit = 1; bit < 31; ++bit) {
    divisors.insert(divisors.end(), {(1 << bit) - 1, 1 << bit, (1 << bit) + 1});
  }
  for (int i = 0; i < 20000; ++i) divisors.push_back(greater(of_any_size(), 1));

  for (const int value : divisors) {
    const Divisor divisor(value);
    const int top = INT_MAX / value * value;  // a multiplier's error shows first at the top
    for (const int dividend : {0, value - 1, value, top - 1, top, INT_MAX, of_any_size()}) {
      ASSERT_EQ(divisor.quotient(dividend), dividend / value) << dividend << " / " << value;
      ASSERT_EQ(divisor.remainder(dividend), dividend % value) << dividend << " % " << value;
    }
  }
}

TEST(Divisor, ZeroDividesAsOne) {
  EXPECT_EQ(Divisor(0).value(), 0);
  EXPECT_EQ(Divisor(0).quotient(7), 7);
  EXPECT_EQ(Divisor().quotient(7), 7);
}

}  // namespace
}  // namespace heddle

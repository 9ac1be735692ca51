// Each transform alone, against hand-written indexing.
#include "heddle/descriptor/transforms.hpp"

#include <gtest/gtest.h>

#include <type_traits>

namespace heddle {
namespace {

struct Y;
struct X;
struct Z;
struct W;

constexpr i64 outside = -1000;

/// Checks the lengths, and `expected(y, x)` at every index. All beyond the lengths is outside.
template <class Row = Y, class Column = X>
void expect_offsets(const auto& descriptor, int rows, int columns, auto expected) {
  EXPECT_EQ(descriptor.template length<Row>(), rows);
  EXPECT_EQ(descriptor.template length<Column>(), columns);
  for (int y = -2; y < rows + 2; ++y) {
    for (int x = -2; x < columns + 2; ++x) {
      const auto index = at<Row, Column>(y, x);
      const bool within = y >= 0 && y < rows && x >= 0 && x < columns;
      ASSERT_EQ(descriptor.contains(index) ? i64{descriptor.offset(index)} : outside,
                within ? i64{expected(y, x)} : outside)
          << "at " << y << ", " << x;
    }
  }
}

// Every test runs with static numbers and with dynamic ones.
template <class IsStatic>
class Transforms : public testing::Test {};
using Kinds = testing::Types<std::true_type, std::false_type>;
TYPED_TEST_SUITE(Transforms, Kinds);

template <class IsStatic, int Value>
constexpr auto number = pick<IsStatic::value>(Int<Value>{}, Value);
#define N(value) number<TypeParam, value>

TYPED_TEST(Transforms, Packed) {
  const auto matrix = packed<Y, X>(N(3), N(5));
  expect_offsets(matrix, 3, 5, [](int y, int x) { return 5 * y + x; });
  EXPECT_EQ(matrix.offset(at<X, Y>(4, 1)), 9);
  EXPECT_EQ(matrix.span(), 15);
}

TYPED_TEST(Transforms, StridedTakesNamesInAnyOrderAndAnyStride) {
  expect_offsets(strided(at<Y, X>(N(3), N(5)), at<X, Y>(N(7), N(-2))), 3, 5,
                 [](int y, int x) { return 7 * x - 2 * y; });
  expect_offsets(strided(at<Y, X>(N(3), N(5)), at<Y, X>(N(0), N(1))), 3, 5,
                 [](int, int x) { return x; });
}

TYPED_TEST(Transforms, Slice) {
  const auto matrix = packed<Y, X>(N(3), N(8));
  const auto inner = matrix | slice<X>(N(2), N(4));
  expect_offsets(inner, 3, 4, [](int y, int x) { return 8 * y + x + 2; });
  EXPECT_TRUE(inner.fully_backed());
  EXPECT_EQ(inner.origin(), 2);
  EXPECT_EQ(inner.template stride<Y>(), 8);

  const auto overhanging = matrix | slice<Y>(N(-1), N(5));
  expect_offsets(overhanging, 5, 8,
                 [](int y, int x) { return y < 1 || y > 3 ? outside : 8 * (y - 1) + x; });
  EXPECT_FALSE(overhanging.fully_backed());
}

TYPED_TEST(Transforms, Pad) {
  expect_offsets(packed<Y, X>(N(3), N(4)) | pad<X>(N(2), N(1)), 3, 7,
                 [](int y, int x) { return x < 2 || x >= 6 ? outside : 4 * y + x - 2; });
}

TYPED_TEST(Transforms, Split) {
  expect_offsets(packed<Z>(N(12)) | split<Z, Y, X>(N(4)), 3, 4,
                 [](int y, int x) { return 4 * y + x; });
  expect_offsets(packed<X>(N(10)) | split<X, Y, X>(N(4)), 3, 4,
                 [](int y, int x) { return 4 * y + x < 10 ? 4 * y + x : outside; });
}

TYPED_TEST(Transforms, Merge) {
  const auto merged = packed<Y, X, Z, W>(N(2), N(3), N(4), N(5)) | merge<X, W, X, Z>();
  expect_offsets(merged, 2, 60, [](int y, int x) { return 60 * y + x % 12 * 5 + x / 12; });
  EXPECT_EQ(merged.template locate<W>(at<Y, X>(0, 27)), 2);
}

TYPED_TEST(Transforms, Window) {
  const auto line = packed<Z>(N(12));
  expect_offsets(line | window<Z, Y, X>(N(3)), 10, 3, [](int y, int x) { return y + x; });
  expect_offsets(line | window<Z, Y, X>(N(3), N(2), N(4)), 2, 3,
                 [](int y, int x) { return 2 * y + 4 * x; });
  expect_offsets(line | window<Z, Y, X>(N(20), N(2)), 0, 20, [](int, int) { return outside; });
}

TYPED_TEST(Transforms, Broadcast) {
  expect_offsets(packed<X>(N(5)) | broadcast<Y>(N(3)), 3, 5, [](int, int x) { return x; });
}

TYPED_TEST(Transforms, Fix) {
  const auto cube = packed<Y, Z, X>(N(2), N(3), N(4));
  expect_offsets(cube | fix<Z>(N(2)), 2, 4, [](int y, int x) { return 12 * y + 8 + x; });
  expect_offsets(cube | fix<Z>(N(3)), 2, 4, [](int, int) { return outside; });
  EXPECT_EQ((cube | fix<Y>(N(1)) | fix<Z>(N(1)) | fix<X>(N(1))).offset(at<>()), 17);
}

TYPED_TEST(Transforms, Rename) {
  expect_offsets<Z, X>(packed<Y, X>(N(3), N(5)) | rename<Y, Z>(), 3, 5,
                       [](int z, int x) { return 5 * z + x; });
}

TYPED_TEST(Transforms, Swizzle) {
  const auto tile = packed<Y, X>(N(20), 32_c);
  expect_offsets(tile | swizzle<X, Y>(4_c), 20, 32,
                 [](int y, int x) { return 32 * y + (x / 4 ^ y % 8) * 4 + x % 4; });
  expect_offsets(tile | swizzle<X, Y>(8_c, 2_c), 20, 32,
                 [](int y, int x) { return 32 * y + (x / 8 ^ y / 2 % 4) * 8 + x % 8; });
}

TYPED_TEST(Transforms, EmptyTensorsContainNothing) {
  expect_offsets(packed<Y, Z, W>(N(2), N(3), N(0)) | merge<X, Z, W>() | pad<X>(N(1), N(1)), 2, 2,
                 [](int, int) { return outside; });
}

TYPED_TEST(Transforms, OffsetsPassTwoToThe31) {
  const auto tall = strided(at<Y, X>(N(65537), N(8)), at<Y, X>(N(65536), 1_c));
  EXPECT_EQ(tall.span(), 4294967304);
  EXPECT_EQ(tall.offset(at<Y, X>(65536, 7)), 4294967303);
  EXPECT_EQ((tall | merge<Z, Y, X>()).offset(at<Z>(65536 * 8 + 7)), 4294967303);

  const auto flat = packed<Y, X>(N(100000), N(100003)) | merge<Z, Y, X>();
  EXPECT_EQ(flat.template length<Z>(), 10000300000);
  EXPECT_EQ(flat.offset(at<Z>(10000299999)), 10000299999);
  EXPECT_FALSE(flat.contains(at<Z>(10000300000)));
  EXPECT_FALSE(flat.contains(at<Z>(-1)));
  EXPECT_EQ((flat | split<Z, Y, X>(N(65536))).offset(at<Y, X>(70000, 1)), 4587520001);
  EXPECT_EQ((flat | window<Z, Y, X>(N(2), N(65536))).offset(at<Y, X>(70000, 1)), 4587520001);
  EXPECT_EQ((flat | slice<Z>(N(2000000000), N(2000000000))).offset(at<Z>(i64{1999999999})),
            3999999999);
}

TEST(Descriptor, IsAnEmptyTypeWithConstantOffsetsWhenStatic) {
  constexpr auto chain = packed<Y, X>(8_c, 16_c) | swizzle<X, Y>(4_c) | pad<Y>(1_c, 1_c) |
                         window<Y, Y, Z>(3_c) | split<X, W, X>(8_c) | merge<X, Z, X>() |
                         slice<X>(1_c, 20_c) | fix<W>(1_c) | rename<Y, Z>() | broadcast<Y>(2_c);
  static_assert(std::is_empty_v<decltype(chain)>);
  // Row 2 + 1 - 1 and column 8 + 2, whose chunk 2 moves to chunk 2 ^ 2.
  constexpr i64 offset = chain.offset(at<Y, Z, X>(1_c, 2_c, 9_c));
  EXPECT_EQ(offset, 2 * 16 + 2);
  static_assert(Same<decltype(packed<Y, X>(8_c, 16_c).offset(at<Y, X>(2_c, 3_c))), Int<35>>);
  static_assert(Same<decltype(chain.offset(at<Y, Z, X>(1, 2, 9))), int>);
}

TEST(Descriptor, StoresOnlyWhatIsDynamic) {
  const auto rows = packed<Y, X>(5, 64_c) | split<X, Z, X>(8_c) | pad<X>(1_c, 1_c);
  EXPECT_EQ(sizeof(rows), sizeof(int));
  static_assert(std::is_trivially_copyable_v<decltype(rows)>);
}

TEST(Descriptor, KnowsItsContiguousDimension) {
  const auto matrix = packed<Y, X>(6, 24);
  static_assert(Same<decltype(matrix | split<X, Z, W>(8))::Unit, W>);
  static_assert(Same<decltype(matrix | merge<Z, Y, X>())::Unit, Z>);
  static_assert(Same<decltype(matrix | merge<Z, X, Y>())::Unit, void>);
  static_assert(Same<decltype(matrix | fix<X>(0))::Unit, void>);
  EXPECT_EQ(power_of_two_in(matrix.grain(), 16), 8);
  EXPECT_EQ(power_of_two_in((matrix | slice<X>(2, 16)).grain(), 16), 2);
}

}  // namespace
}  // namespace heddle

#include "heddle/op/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "heddle/op/view_facts.hpp"
#include "support/random.hpp"

namespace heddle {
namespace {

Footprint random_footprint(test::Random& random) {
  const i64 element = random.among({1, 2, 4});
  Footprint footprint{.data = reinterpret_cast<const void*>(4096 + element * random.between(0, 40)),
                      .element_bytes = static_cast<int>(element)};
  for (i64 axes = random.between(0, 4); axes > 0; --axes)
    footprint.add(random.one_in(30) ? 0 : random.between(1, 4), random.between(-20, 20));
  return footprint;
}

std::vector<i64> bytes_of(const Footprint& footprint) {
  std::vector<i64> bytes;
  bytes.reserve(footprint.element_bytes);
  for (int i = 0; i < footprint.element_bytes; ++i)
    bytes.push_back(reinterpret_cast<i64>(footprint.data) + i);
  for (int axis = 0; axis < footprint.rank; ++axis) {
    std::vector<i64> more;
    for (i64 i = 0; i < footprint.axes[axis].extent; ++i) {
      for (const i64 byte : bytes) more.push_back(byte + i * footprint.axes[axis].stride);
    }
    bytes = more;
  }
  return bytes;
}

TEST(Overlap, AgreesWithListingEveryByte) {
  test::Random random("overlap");
  std::set<std::pair<bool, bool>> outcomes;
  for (int i = 0; i < test::cases(5000); ++i) {
    const Footprint x = random_footprint(random), y = random_footprint(random);
    const std::vector<i64> of_x = bytes_of(x);
    const std::set<i64> distinct(of_x.begin(), of_x.end());
    const bool repeats = distinct.size() < of_x.size();
    const bool shares =
        std::ranges::any_of(bytes_of(y), [&](i64 byte) { return distinct.contains(byte); });
    ASSERT_EQ(overlaps_itself(x), repeats) << "case " << i;
    ASSERT_EQ(overlap(x, y), shares) << "case " << i;
    ASSERT_EQ(overlap(y, x), shares) << "case " << i;
    outcomes.emplace(repeats, shares);
  }
  EXPECT_EQ(outcomes.size(), 4U);
}

TEST(Overlap, SettlesLargeSlices) {
  constexpr i64 rows = i64{1} << 32, pitch = 3 * 4096;
  const auto columns_from = [](i64 first) {
    Footprint slice{.data = reinterpret_cast<const void*>(4096 + 2 * first), .element_bytes = 2};
    slice.add(rows, pitch);
    slice.add(4096, 1);
    return slice;
  };
  EXPECT_FALSE(overlaps_itself(columns_from(0)));
  EXPECT_FALSE(overlap(columns_from(0), columns_from(4096)));
  EXPECT_TRUE(overlap(columns_from(0), columns_from(4095)));
  EXPECT_TRUE(overlap(columns_from(0), columns_from((rows - 1) * pitch + 4095)));
  EXPECT_FALSE(overlap(columns_from(0), columns_from((rows - 1) * pitch + 4096)));
}

TEST(Overlap, NibblesThatDescendLieBeforeTheirPointer) {
  char memory[64] = {};
  Footprint nibbles;
  nibbles.add(3, -16), nibbles.add(8, 1);
  nibbles = nibbles.of_nibbles(0);
  nibbles.data = &memory[32];  // as a plan does in each run
  for (int i = 0; i < 64; ++i) EXPECT_EQ(overlap(nibbles, {&memory[i]}), i >= 16 && i < 36) << i;
}

struct X;
struct Y;
struct Z;
struct Tap;

TEST(Overlap, SeesThroughAViewsTransforms) {
  float memory[64] = {};
  const auto matrix = view(&memory[0], packed<Y, X>(4, 8));
  const auto overhanging = matrix | slice<X>(0, 11);
  EXPECT_FALSE(overlaps_itself(overhanging));
  EXPECT_FALSE(overlap(footprint_of(overhanging), footprint_of(view(&memory[32], packed<X>(8)))));
  EXPECT_FALSE(overlaps_itself(matrix | merge<Z, Y, X>()));
  EXPECT_FALSE(overlaps_itself(matrix | pad<X>(1, 1) | window<X, X, Tap>(2, 2)));
  EXPECT_TRUE(overlaps_itself(matrix | pad<X>(1, 1) | window<X, X, Tap>(3, 2)));
  EXPECT_TRUE(overlaps_itself(matrix | window<X, X, Tap>(3) | merge<Z, Y, X>()));
  EXPECT_TRUE(overlaps_itself(matrix | merge<Z, Y, X>() | broadcast<Y>(2)));
}

}  // namespace
}  // namespace heddle

#include "heddle/descriptor/view.hpp"

#include <gtest/gtest.h>

#include <array>

namespace heddle {
namespace {

struct Y;
struct X;

TEST(View, ReadsZeroOutside) {
  const std::array memory = {9, 1, 2, 3, 4, 9};
  const auto padded = view<Local>(&memory[1], packed<Y, X>(2, 2)) | pad<X>(1, 1);
  const int expected[4][4] = {{0, 0, 0, 0}, {0, 1, 2, 0}, {0, 3, 4, 0}, {0, 0, 0, 0}};
  for (int y = -1; y < 3; ++y) {
    for (int x = 0; x < 4; ++x)
      EXPECT_EQ((padded[at<Y, X>(y, x)]), expected[y + 1][x]) << y << ", " << x;
  }
}

TEST(View, DropsWritesOutside) {
  std::array<int, 8> memory{};
  const auto ragged = view<Local>(&memory[1], packed<X>(5)) | split<X, Y, X>(3_c);
  for (int y = -1; y < 3; ++y) {
    for (int x = -1; x < 4; ++x) ragged.set(at<Y, X>(y, x), 10 * y + x + 1);
  }
  EXPECT_EQ(memory, (std::array{0, 1, 2, 3, 11, 12, 0, 0}));
}

TEST(View, FollowsNegativeStrides) {
  const std::array memory = {f16(1), f16(2), f16(3)};
  const auto reversed = view<Local>(&memory[2], strided(at<X>(3), at<X>(-1)));
  for (int x = 0; x < 4; ++x) EXPECT_EQ(reversed[at<X>(x)], static_cast<float>(3 - x));
}

TEST(View, MovesVectorsByOffset) {
  alignas(16) std::array memory = {1, 2, 3, 4, 0, 0, 0, 0};
  const auto line = view<Local>(memory.data(), packed<X>(8_c));
  line.store(6, line.load<2>(2));
  EXPECT_EQ(memory, (std::array{1, 2, 3, 4, 0, 0, 3, 4}));
  EXPECT_EQ(sizeof(line), sizeof(int*));
}

TEST(View, AddressesHalfBytes) {
  alignas(4) std::array<u8, 4> memory = {0x21, 0x43, 0x65, 0x87};
  const auto matrix = view<Local>(reinterpret_cast<u4*>(memory.data()), packed<Y, X>(2, 3));
  for (int i = 0; i < 6; ++i) EXPECT_EQ((matrix[at<Y, X>(i / 3, i % 3)]), i + 1);
  EXPECT_EQ((matrix[at<Y, X>(2, 0)]), 0);
  EXPECT_EQ(matrix.load<4>(4)[1], 6);

  matrix.set(at<Y, X>(1, 0), u4(0xa));
  matrix.set(at<Y, X>(0, 0), u4(0xb));
  matrix.set(at<Y, X>(1, 3), u4(0xc));
  EXPECT_EQ(memory, (std::array<u8, 4>{0x2b, 0xa3, 0x65, 0x87}));

  const auto reversed =
      view<Local>(reinterpret_cast<u4*>(&memory[2]), strided(at<X>(3), at<X>(-1)));
  EXPECT_EQ(reversed[at<X>(1)], 0xa);
  EXPECT_EQ(reversed[at<X>(2)], 3);
}

}  // namespace
}  // namespace heddle

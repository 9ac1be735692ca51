#include "heddle/core/vector.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace heddle {
namespace {

template <class V>
constexpr bool occupies(int size, int alignment) {
  return int{sizeof(V)} == size && int{alignof(V)} == alignment;
}

TEST(Vec, IsDenseAndAlignedForOneAccess) {
  EXPECT_TRUE((occupies<Vec<f16, 8>>(16, 16)));
  EXPECT_TRUE((occupies<Vec<f16, 3>>(6, 2)));
  EXPECT_TRUE((occupies<Vec<i8, 1>>(1, 1)));
  EXPECT_TRUE((occupies<Vec<u4, 1>>(1, 1)));
  EXPECT_TRUE((occupies<Vec<u4, 8>>(4, 4)));
  EXPECT_TRUE((occupies<Vec<float, 3>>(12, 4)));
  EXPECT_TRUE((occupies<Vec<float, 16>>(64, 16)));
}

TEST(Vec, PutsTheFirstElementInTheLowestBits) {
  Vec<u4, 8> nibbles{};
  for (int i = 0; i < 8; ++i) nibbles.set(i, u4(i + 8));
  EXPECT_EQ(bit_cast<u32>(nibbles), 0xfedcba98);

  const auto halves = bit_cast<Vec<f16, 2>>(0xc0003c00);
  EXPECT_EQ(halves[0], 1.0F);
  EXPECT_EQ(halves[1], -2.0F);
  EXPECT_EQ((bit_cast<Vec<i8, 4>>(0x0080ff00)[2]), -128);
}

template <class T>
class VecOf : public testing::Test {};
using Elements = testing::Types<u4, i8, e4m3, f16, bf16, float, double>;
TYPED_TEST_SUITE(VecOf, Elements);

TYPED_TEST(VecOf, BehavesAsAnArrayUnderRandomWrites) {
  constexpr int size = 16;
  std::mt19937 random(2);
  Vec<TypeParam, size> vector{};
  std::array<int, size> model{};
  const auto write_part = [&]<int Count>() {
    const int first = static_cast<int>(random() % (size / Count)) * Count;
    auto part = vector.template part<Count>(first);
    for (int i = 0; i < Count; ++i) {
      EXPECT_EQ(static_cast<int>(part[i]), model[first + i]);
      model[first + i] = static_cast<int>(random() % 16) - (Same<TypeParam, u4> ? 0 : 8);
      part.set(i, static_cast<TypeParam>(model[first + i]));
    }
    vector.set_part(first, part);
    for (int i = 0; i < size; ++i) EXPECT_EQ(static_cast<int>(vector[i]), model[i]);
  };
  for (int round = 0; round < 50; ++round) {
    write_part.template operator()<1>();
    write_part.template operator()<2>();
    write_part.template operator()<3>();
    write_part.template operator()<8>();
  }
}

}  // namespace
}  // namespace heddle

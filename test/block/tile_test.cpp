#include "heddle/block/tile.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <vector>

#include "emulator/harness.hpp"

namespace heddle {
namespace {

struct X;
struct Y;

using Odd = decltype(packed<Y, X>(3_c, 5_c));
using Pitched = decltype(strided(at<Y, X>(4_c, 6_c), at<Y, X>(8_c, 1_c)));

static_assert(Tile<float, Odd>::bytes == 60 && sizeof(Tile<float, Odd>) == 64);
static_assert(Tile<f16, Pitched>::bytes == 2 * (3 * 8 + 6));
static_assert(Tile<u4, Odd>::bytes == 8, "the last half byte needs a whole one");
static_assert(alignof(Tile<u4, Odd>) == 16 && alignof(Tile<f16, Odd, 1024>) == 1024);

template <class T>
class TileOf : public testing::Test {};
using Elements = testing::Types<float, f16, bf16, i8, e4m3, u4>;
TYPED_TEST_SUITE(TileOf, Elements);

TYPED_TEST(TileOf, KeepsEachElementApartAndDropsWhatIsOutside) {
  using T = TypeParam;
  using Plain = Choose<OneOf<T, i8, u4>, int, float>;
  Tile<T, Odd> tiles[3] = {};
  const auto view = tiles[1].template view<Local>();
  const auto value_at = [](int y, int x) { return static_cast<Plain>((y * 5 + x + 1) & 15); };
  for (int y = -1; y <= 3; ++y) {
    for (int x = -1; x <= 5; ++x) view.set(at<Y, X>(y, x), static_cast<T>(value_at(y, x)));
  }
  for (int y = -1; y <= 3; ++y) {
    for (int x = -1; x <= 5; ++x) {
      const auto index = at<Y, X>(y, x);
      EXPECT_EQ(static_cast<Plain>(view[index]), Odd{}.contains(index) ? value_at(y, x) : 0);
      for (const int other : {0, 2})
        EXPECT_EQ(static_cast<Plain>(tiles[other].template view<Local>()[index]), 0);
    }
  }
}

TEST(Tile, PacksTheFirstOfTwoNibblesLow) {
  Tile<u4, Odd> tile{};
  tile.view<Local>().set(at<Y, X>(0, 4), u4(3));
  tile.view<Local>().set(at<Y, X>(1, 0), u4(12));
  EXPECT_EQ(tile.storage[2].bits, 0xc3);
}

using Stage = Zip<Tile<f16, Odd, 128>, Tile<float, Pitched, 128>, Tile<u4, Odd>>;
static_assert(offsetof(Stage, second) == 128 && offsetof(Stage, third) == 256);
static_assert(sizeof(Stage) == 384, "every stage keeps the alignment of its tiles");
static_assert(sizeof(Zip<Tile<f16, Odd>, Tile<u4, Odd>>) == 48);

/// Each thread fills a stage, and then reads its neighbour's.
TEST(Zip, TilesAdvanceTogetherInSharedMemory) {
  constexpr int stages = 4;
  std::vector<float> seen(stages);
  emulator_test::run({.blocks = 1, .threads = stages, .shared_bytes = stages * sizeof(Stage)},
                     [out = seen.data()] {
                       Stage* ring = &shared_storage<Stage>();
                       const int own = arch::thread_index();
                       const auto corner = at<Y, X>(0, 0);
                       ring[own].first.view().set(corner, f16(static_cast<float>(100 * own)));
                       ring[own].second.view().set(corner, static_cast<float>(10 * own));
                       Vec<u4, 2> pair{};
                       pair.set(0, u4(own));
                       ring[own].third.view().store(0, pair);
                       arch::block_sync();
                       Stage& next = ring[(own + 1) % stages];
                       out[own] = next.first.view()[corner] + next.second.view()[corner] +
                                  static_cast<float>(next.third.view()[corner]);
                     });
  EXPECT_EQ(seen, (std::vector<float>{111, 222, 333, 0}));
}

}  // namespace
}  // namespace heddle

// Seeded property tests of whole chains, and of cursors that walk over them.
#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "heddle/descriptor/cursor.hpp"
#include "heddle/descriptor/transforms.hpp"

namespace heddle {
namespace {

struct Row;
struct Column;
struct N;
struct H;
struct W;
struct C;
struct R;
struct S;

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}
  int operator()(int least, int most) {
    return std::uniform_int_distribution(least, most)(engine_);
  }

 private:
  std::mt19937 engine_;
};

using Offset = std::optional<i64>;

bool within(i64 value, i64 length) { return value >= 0 && value < length; }

// A chain has random sizes, a descriptor of (Row, Column), and the same indexing written by hand.

struct ImagePatches {
  Random& pick;
  int n = pick(1, 2), h = pick(3, 6), w = pick(3, 6), c = pick(1, 4), margin = pick(0, 2);
  int taps = pick(1, 2), stride = pick(1, 3), dilation = pick(1, 2);
  int out_h = (h + 2 * margin - (taps - 1) * dilation - 1) / stride + 1;
  int out_w = w + margin - 2;
  int rows = n * out_h * out_w, columns = taps * 3 * c;

  auto descriptor() const {
    return packed<N, H, W, C>(n, h, w, c) | pad<H>(margin, margin) | pad<W>(margin, 0_c) |
           window<H, H, R>(taps, stride, dilation) | window<W, W, S>(3_c) | merge<Row, N, H, W>() |
           merge<Column, R, S, C>();
  }
  Offset by_hand(int row, int column) const {
    const int y = row / out_w % out_h * stride + column / (3 * c) * dilation - margin;
    const int x = row % out_w + column / c % 3 - margin;
    if (!within(y, h) || !within(x, w)) return {};
    return ((row / (out_h * out_w) * h + y) * w + x) * c + column % c;
  }
};

/// A slice that hangs over both ends of a merged dimension, on strides that pass 2^31.
struct OverhangingMerge {
  Random& pick;
  int h = pick(1, 5), w = pick(1, 8), begin = pick(-9, 9), row_stride = pick(-3, 3) * (1 << 29);
  int rows = pick(1, 3), columns = pick(1, 40);

  auto descriptor() const {
    return strided(at<H, W>(h, w), at<H, W>(row_stride, 1_c)) | merge<C, H, W>() |
           slice<C>(begin, columns) | rename<C, Column>() | broadcast<Row>(rows);
  }
  Offset by_hand(int /*row*/, int column) const {
    const int flat = begin + column;
    if (!within(flat, h * w)) return {};
    return i64{flat / w} * row_stride + flat % w;
  }
};

/// A ragged matrix cut into tiles, one to a row.
struct RaggedTiles {
  Random& pick;
  int h = pick(1, 9), w = pick(1, 12), tile_h = pick(1, 4), layer = pick(0, 2);
  int across = (w + 3) / 4, rows = (h + tile_h - 1) / tile_h * across, columns = tile_h * 4;

  auto descriptor() const {
    return packed<N, H, W>(2_c, h, w) | fix<N>(layer) | split<H, H, R>(tile_h) |
           split<W, W, S>(4_c) | merge<Row, H, W>() | merge<Column, R, S>();
  }
  Offset by_hand(int row, int column) const {
    const int y = row / across * tile_h + column / 4;
    const int x = row % across * 4 + column % 4;
    if (layer == 2 || y >= h || x >= w) return {};
    return (layer * h + y) * w + x;
  }
};

struct SwizzledSlabs {
  Random& pick;
  int slabs = pick(1, 3), h = pick(1, 12), top = pick(0, 3), left = pick(0, 4);
  int rows = h + top, columns = 16 * slabs + left;

  auto descriptor() const {
    return packed<N, Row, W>(slabs, h, 16_c) | swizzle<W, Row>(4_c, 2_c) | merge<Column, N, W>() |
           pad<Row>(top, 0) | pad<Column>(left, 0);
  }
  Offset by_hand(int row, int column) const {
    const int y = row - top;
    const int x = column - left;
    if (y < 0 || x < 0) return {};
    return (x / 16 * h + y) * 16 + (x % 16 ^ y / 2 % 4 * 4);
  }
};

Offset expected(const auto& chain, int row, int column) {
  if (!within(row, chain.rows) || !within(column, chain.columns)) return {};
  return chain.by_hand(row, column);
}

Offset offset_if(bool valid, i64 offset) { return valid ? Offset(offset) : std::nullopt; }

template <class T>
class Chain : public testing::Test {
 protected:
  static void for_each_seed(auto check) {
    for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      Random random(seed);
      check(T{random});
    }
  }
};
using Chains = testing::Types<ImagePatches, OverhangingMerge, RaggedTiles, SwizzledSlabs>;
TYPED_TEST_SUITE(Chain, Chains);

TYPED_TEST(Chain, AgreesWithHandWrittenIndexing) {
  this->for_each_seed([](const TypeParam& chain) {
    const auto descriptor = chain.descriptor();
    ASSERT_EQ(descriptor.template length<Row>(), chain.rows);
    ASSERT_EQ(descriptor.template length<Column>(), chain.columns);
    for (int row = -1; row <= chain.rows; ++row) {
      for (int column = -1; column <= chain.columns; ++column) {
        const auto index = at<Row, Column>(row, column);
        const Offset actual =
            descriptor.contains(index) ? Offset(descriptor.offset(index)) : std::nullopt;
        ASSERT_EQ(actual, expected(chain, row, column)) << "at " << row << ", " << column;
        if (descriptor.fully_backed()) {
          ASSERT_EQ(actual.has_value(), within(row, chain.rows) && within(column, chain.columns));
        }
      }
    }
  });
}

TYPED_TEST(Chain, CursorFollowsAWalkThatLeavesAndReturns) {
  this->for_each_seed([](const TypeParam& chain) {
    int row = chain.pick(-5, chain.rows + 4);
    int column = chain.pick(-5, chain.columns + 4);
    auto walker = cursor(chain.descriptor(), at<Row, Column>(row, column));
    for (int i = 0; i < 200; ++i) {
      ASSERT_EQ(offset_if(walker.valid(), walker.offset()), expected(chain, row, column))
          << "step " << i << " at " << row << ", " << column;
      const auto back = walker.stepped(at<Column>(-3_c));
      ASSERT_EQ(offset_if(back.valid(), back.offset()), expected(chain, row, column - 3));

      const int down = chain.pick(-2, chain.rows + 1) - row;
      const int right = chain.pick(-2, chain.columns + 1) - column;
      walker.step(at<Column, Row>(right, down));
      row += down;
      column += right;
    }
  });
}

TYPED_TEST(Chain, VectorsOfTheGrainAreWholeContiguousAndAligned) {
  this->for_each_seed([](const TypeParam& chain) {
    static_assert(Same<typename decltype(chain.descriptor())::Unit, Column>);
    const int width = power_of_two_in(chain.descriptor().grain(), 8);
    for (int row = 0; row < chain.rows; ++row) {
      for (int column = 0; column < chain.columns; ++column) {
        const Offset first = chain.by_hand(row, column / width * width);
        ASSERT_EQ(first.value_or(0) % width, 0);
        ASSERT_EQ(chain.by_hand(row, column),
                  offset_if(first.has_value(), first.value_or(0) + column % width))
            << "width " << width << " at " << row << ", " << column;
      }
    }
  });
}

TEST(Cursor, StepsPastTwoToThe31) {
  const auto columns_first = packed<H, W>(100000, 100003) | merge<C, W, H>();
  auto walker = cursor(columns_first, at<C>(i64{5}));
  for (i64 flat = 5; flat < 10000300000; flat += 1999999999) {
    EXPECT_TRUE(walker.valid());
    EXPECT_EQ(walker.offset(), flat % 100000 * 100003 + flat / 100000);
    walker.step(at<C>(1999999999));
  }
  EXPECT_FALSE(walker.valid());
}

}  // namespace
}  // namespace heddle

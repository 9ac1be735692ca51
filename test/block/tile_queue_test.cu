// Targets: sm_80 sm_90a gfx942
#include <gmock/gmock.h>

#include "heddle/block/swizzled_tile.hpp"
#include "heddle/op/tiled_view.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle {
using dim::Batch, dim::K, dim::M, dim::N;

/// One block copies matrices out tile by tile, each from its last tile to its first.
template <int Stages>
struct CopyBackwards {
  static constexpr int waves = 4, threads = waves * wave_size, min_blocks = 1;
  static constexpr int height = 16, width = 64, down = 3, across = 2;
  using TileType = MatrixTile<f16, M, K, height, width, true>;
  struct Arguments {
    TileSource<TileType> source;
    f16* out;
  };

  HEDDLE_DEVICE static void run(const Arguments& p) {
    const int batch = p.source.view.template length<Batch>();
    const auto out = view(p.out, packed<Batch, M, K>(batch, down * height, across * width));
    const auto corner = [](int i) {
      return TileCorner{i / (down * across), (down - 1 - i / across % down) * height,
                        (across - 1 - i % across) * width};
    };
    TileQueue queue(Int<waves>{}, 1, p.source, shared_storage<QueueStorage<TileType, Stages>>(),
                    [&, i = 0]() mutable { return corner(i++); });
    for (int i = 0; corner(i).batch < batch; ++i) {
      const auto tile = queue.wait().view();
      for (int j = arch::thread_index(); j < height * width; j += threads) {
        const int m = j / width, k = j % width;
        out.set(at<Batch, M, K>(corner(i).batch, corner(i).row + m, corner(i).column + k),
                tile[at<M, K>(m, k)]);
      }
      queue.release();
    }
  }
};

namespace {

template <int Stages>
void expect_copies() {
  using Kernel = CopyBackwards<Stages>;
  constexpr int height = Kernel::down * Kernel::height, width = Kernel::across * Kernel::width;
  test::Random random("tile queue");
  for (int trial = 0; trial < 6; ++trial) {
    const i64 batch = random.between(1, 3), rows = random.between(1, height),
              columns = 8 * random.between(1, width / 8);
    // The matrices are interleaved, as the heads of a projection are, or all the same.
    const i64 between = trial % 2 * width, pitch = batch * width;
    const auto values = test::tabulate(rows * pitch, [&](i64) { return random.between(1, 999); });
    const test::DeviceArray<f16> in(values), out(std::vector<float>(batch * height * width, -1));
    const auto layout =
        strided(at<Batch, M, N>(batch, rows, columns), at<Batch, M, N>(between, pitch, 1_c));
    arch::launch<Kernel>(
        {1, Kernel::threads, sizeof(QueueStorage<typename Kernel::TileType, Stages>)},
        {TiledView(view(in.data(), layout)), out.data()}, nullptr);
    EXPECT_EQ(
        out.read(), test::tabulate(batch * height * width, [&](i64 i) {
          const i64 m = i / width % height, n = i % width;
          return m < rows && n < columns ? values[i / width / height * between + m * pitch + n] : 0;
        }));
  }
}

TEST(TileQueue, FollowsItsRouteWithOneStage) { expect_copies<1>(); }
TEST(TileQueue, FollowsItsRouteWithThreeStages) { expect_copies<3>(); }

TEST(TileQueue, RefusesRowsThatAreNotWholeVectors) {
  const test::DeviceArray<f16> in(std::vector<float>(64));
  EXPECT_THAT([&] { TiledView(view(in.data(), packed<Batch, M, N>(1, 2, 12))); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("multiples of 16 bytes")));
}

}  // namespace
}  // namespace heddle

// mma.sync and wgmma, fed as real kernels feed them: by ldmatrix and by TMA.
#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

using namespace arch;
using namespace nvidia;

template <class T>
std::vector<T> transposed(const std::vector<T>& matrix, std::size_t columns) {
  std::vector<T> result(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    result[i % columns * (matrix.size() / columns) + i / columns] = matrix[i];
  }
  return result;
}

template <class Sum, int Count>
void store_sums(float* d, int columns, const Vec<Sum, Count>& c) {
  const int lane = thread_index() % 32;
  for (int i = 0; i < Count; ++i) {
    const int row = 16 * (thread_index() / 32) + (lane >> 2) + 8 * (i >> 1 & 1);
    const int index = row * columns + 8 * (i >> 2) + 2 * (lane & 3) + (i & 1);
    Global::store(d + index, float{c[i]});
  }
}

/// A 16 x 16 x 16 product. B lies as [k][n], so that ldmatrix transposes it.
template <class T, class Sum, bool Halves>
void check_mma() {
  const auto a = random_values<T>(256, 1);
  const auto b = random_values<T>(256, 2);
  const auto b_by_k = transposed(b, 16);
  std::vector<float> d(256);
  run({.threads = 32, .shared_bytes = 1024}, [a = a.data(), b = b_by_k.data(), d = d.data()] {
    const i64 lane = thread_index();
    Shared::store(shared<Chunk>() + lane, Global::load<Chunk>(a + 8 * lane));
    Shared::store(shared<Chunk>(512) + lane, Global::load<Chunk>(b + 8 * lane));
    wave_sync();
    const i64 chunk = 2 * (lane & 15) + (lane >> 4);
    const auto left = bit_cast<Vec<T, 8>>(load_matrices<false>(shared<Chunk>() + chunk));
    const auto right = bit_cast<Vec<T, 8>>(load_matrices<true>(shared<Chunk>(512) + chunk));
    for (const int tile : {0, 4}) {
      Vec<Sum, 4> c{};
      if constexpr (Halves) {
        mma(c, left.template part<4>(0), right.template part<2>(tile));
        mma(c, left.template part<4>(4), right.template part<2>(tile + 2));
      } else {
        mma(c, left, right.template part<4>(tile));
      }
      store_sums(tile == 0 ? d : d + 8, 16, c);
    }
  });
  EXPECT_EQ(d, product(a, b, 16));
}

TEST(Mma, MultipliesInEveryForm) {
  check_mma<f16, float, false>();
  check_mma<f16, float, true>();
  check_mma<bf16, float, false>();
  check_mma<f16, f16, false>();
}

u64 descriptor(const void* tile, u64 leading, u64 stride, int span) {
  const u64 mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
  return (shared_address(tile) & 0x3ffff) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 |
         mode << 62;
}

/// An operand of `rows` x 64 (K), which TMA brings in boxes one swizzle span wide.
struct Operand {
  static constexpr int depth = 64;
  TensorMap map{};
  int rows, span;
  bool mn_major;

  Operand(const void* data, int rows, int span, bool mn_major)
      : rows(rows), span(span), mn_major(mn_major) {
    map = encode({.base = data,
                  .element_bytes = 2,
                  .rank = 2,
                  .extents = {inner(), outer()},
                  .stride_bytes = {0, i64{2} * inner()},
                  .box = {width() / 2, outer()},
                  .swizzle_bytes = span});
  }
  int inner() const { return mn_major ? rows : depth; }
  int outer() const { return mn_major ? depth : rows; }
  int width() const { return span == 0 ? 16 : span; }

  void load(int offset, Mbarrier* barrier) const {
    for (int first = 0; first < inner(); first += width() / 2) {
      tma_load<2>(shared(offset + 2 * first * outer()), &map, {first, 0}, barrier,
                  CacheHint::normal);
    }
  }

  u64 at(int offset, int k) const {
    const int box = width() * outer();
    const int eight_rows = 8 * width();
    if (!mn_major) {
      return descriptor(shared(offset + 2 * k / width() * box + 2 * k % width()), box, eight_rows,
                        span);
    }
    const char* start = shared(offset + k * width());
    return span == 0 ? descriptor(start, eight_rows, box, 0)
                     : descriptor(start, box, eight_rows, span);
  }
};

template <class T, class Sum, bool TransposedA, bool TransposedB>
void check_wgmma(int span) {
  constexpr int n = 128;
  constexpr int depth = Operand::depth;
  const auto a = random_values<T>(64 * depth, 3);
  const auto b = random_values<T>(n * depth, 4);
  const auto a_stored = TransposedA ? transposed(a, depth) : a;
  const auto b_stored = TransposedB ? transposed(b, depth) : b;
  const Operand left(a_stored.data(), 64, span, TransposedA);
  const Operand right(b_stored.data(), n, span, TransposedB);
  std::vector<float> d(std::size_t{64} * n);
  run({.threads = 128, .shared_bytes = 24584}, [=, d = d.data()] {
    auto* full = shared<Mbarrier>(24576);
    if (thread_index() == 0) {
      mbarrier_init(full, 1);
      mbarrier_arrive_expecting(full, 24576);
      left.load(0, full);
      right.load(8192, full);
    }
    block_sync();
    mbarrier_wait(full, 0);
    Vec<Sum, n / 2> c{};
    c.set(3, Sum(100.0F));
    wgmma_fence();
    for (int k = 0; k < depth; k += 16) {
      wgmma<T, n, TransposedA, TransposedB>(c, left.at(0, k), right.at(8192, k), k > 0);
    }
    wgmma_commit();
    wgmma_wait<0>();
    store_sums(d, n, c);
  });
  EXPECT_EQ(d, product(a, b, depth)) << "span " << span << ", " << TransposedA << TransposedB;
}

TEST(Wgmma, MultipliesInEveryDescriptorMode) {
  for (const int span : {0, 32, 64, 128}) {
    check_wgmma<f16, float, false, false>(span);
    check_wgmma<bf16, float, true, false>(span);
    check_wgmma<f16, f16, false, true>(span);
  }
}

constexpr LaunchShape warpgroup{.threads = 128, .shared_bytes = 2048};

/// Fills a 64 x 16 tile, which serves as A and as B, with ones.
void fill_tile(bool fences = true) {
  constexpr u32 ones = 0x3c003c00;
  Shared::store(shared<Chunk>() + thread_index(), Chunk{{ones, ones, ones, ones}});
  if (fences) async_proxy_fence();
  block_sync();
}

void issue(Vec<float, 4>& c, int offset = 0) {
  const u64 tile = descriptor(shared(offset), 1024, 128, 0);
  wgmma<f16, 8, false, false>(c, tile, tile, true);
  wgmma_commit();
}

TEST(Wgmma, ChangesTheAccumulatorOnlyAtTheWait) {
  run(warpgroup, [] {
    fill_tile();
    Vec<float, 4> first{};
    Vec<float, 4> second{};
    wgmma_fence();
    issue(first);
    issue(second);
    EXPECT_EQ(first[0], 0);
    wgmma_wait<1>();
    EXPECT_EQ(first[0], 16);
    EXPECT_EQ(second[0], 0);
    block_sync();
    wgmma_wait<0>();
    EXPECT_EQ(second[0], 16);
  });
}

TEST(Wgmma, ReportsEachMissingStep) {
  struct Steps {
    bool proxy_fence = true;
    bool fence = true;
    bool wait = true;
    bool reuses_early = false;
    int offset = 0;
  };
  const auto check = [](const char* cause, Steps bad) {
    expect_caught(cause, warpgroup, [=](bool broken) {
      const Steps steps = broken ? bad : Steps{};
      fill_tile(steps.proxy_fence);
      Vec<float, 4> c{};
      if (steps.fence) wgmma_fence();
      issue(c, steps.offset);
      block_sync();
      if (steps.reuses_early) copy_async<16>(shared(), nullptr, false);
      if (steps.wait) wgmma_wait<0>();
    });
  };
  check("no async_proxy_fence", {.proxy_fence = false});
  check("no wgmma_fence", {.fence = false});
  check("exits with a wgmma in flight", {.wait = false});
  check("asynchronous copy is in flight", {.reuses_early = true});
  check("wgmma out of bounds", {.offset = 16});
}

TEST(Wgmma, ReportsWarpsThatDisagree) {
  expect_caught("differs", {.threads = 128, .shared_bytes = 2048}, [](bool broken) {
    fill_tile();
    Vec<float, 4> c{};
    const u64 tile = descriptor(shared(), 1024, 128, 0);
    wgmma_fence();
    wgmma<f16, 8, false, false>(c, tile, broken ? tile + thread_index() / 32 : tile, false);
    wgmma_commit();
    wgmma_wait<0>();
  });
}

}  // namespace
}  // namespace heddle::emulator_test

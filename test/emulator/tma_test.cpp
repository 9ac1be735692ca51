// Tensor maps and TMA loads.
#include <numeric>

#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

using namespace arch;
using namespace nvidia;

constexpr int barrier_offset = 8192;
constexpr LaunchShape one_thread{.shared_bytes = barrier_offset + 8};

Mbarrier* barrier() { return shared<Mbarrier>(barrier_offset); }

void expect_bytes(int bytes) {
  mbarrier_init(barrier(), 1);
  mbarrier_arrive_expecting(barrier(), bytes);
}

/// An 8 x 8 box of a 16 x 16 matrix of 16-bit elements.
TensorMapSpec small_spec(const void* base) {
  return {.base = base,
          .element_bytes = 2,
          .rank = 2,
          .extents = {16, 16},
          .stride_bytes = {0, 32},
          .box = {8, 8}};
}

class Tma : public ::testing::Test {
 protected:
  const TensorMap& small_map() const { return map_; }

 private:
  std::vector<u16> matrix_ = std::vector<u16>(256, 7);
  TensorMap map_ = encode(small_spec(matrix_.data()));
};

TEST(TensorMaps, RefuseWhatTheDriverRefuses) {
  const auto memory = allocate<char>(512);
  const auto expect_refusal = [&](const char* cause, void (*spoil)(TensorMapSpec&)) {
    TensorMapSpec spec = small_spec(memory.get());
    EXPECT_NO_THROW(encode(spec));
    spoil(spec);
    expect_mention(error_of([&] { encode(spec); }), cause);
  };
  expect_refusal("rank", [](auto& spec) { spec.rank = 6; });
  expect_refusal("base", [](auto& spec) { spec.base = static_cast<const char*>(spec.base) + 8; });
  expect_refusal("extent", [](auto& spec) { spec.extents[1] = 0; });
  expect_refusal("stride", [](auto& spec) { spec.stride_bytes[1] = 40; });
  expect_refusal("stride", [](auto& spec) { spec.stride_bytes[1] = -32; });
  expect_refusal("side of the box", [](auto& spec) { spec.box[1] = 257; });
  expect_refusal("row of the box", [](auto& spec) { spec.box[0] = 4; });
  expect_refusal("swizzled box", [](auto& spec) {
    spec.box[0] = 32;
    spec.swizzle_bytes = 32;
  });
}

TEST_F(Tma, FillsWithZerosOutsideEveryDimension) {
  std::vector<u32> tensor(std::size_t{8} * 3 * 2 * 2 * 2);
  std::iota(tensor.begin(), tensor.end(), 1);
  const TensorMap map = encode({.base = tensor.data(),
                                .element_bytes = 4,
                                .rank = 5,
                                .extents = {7, 3, 2, 2, 2},
                                .stride_bytes = {0, 32, 96, 192, 384},
                                .box = {16, 4, 2, 1, 2}});
  run(one_thread, [=] {
    expect_bytes(1024);
    tma_load<5>(shared(), &map, {-4, 1, -1, 1, 1}, barrier(), CacheHint::normal);
    mbarrier_wait(barrier(), 0);
    for (int i = 0; i < 256; ++i) {
      const int x = i % 16 - 4;
      const int y = i / 16 % 4 + 1;
      const bool inside = x >= 0 && x < 7 && y < 3 && i / 64 == 1;
      EXPECT_EQ(Shared::load<int>(shared(4 * i)), inside ? 1 + x + 8 * y + 48 + 96 : 0) << i;
    }
  });
}

TEST_F(Tma, SwizzlesChunksByTheRow) {
  std::vector<u32> matrix(std::size_t{16} * 32);
  std::iota(matrix.begin(), matrix.end(), 0);
  for (const int span : {32, 64, 128}) {
    const TensorMap map = encode({.base = matrix.data(),
                                  .element_bytes = 4,
                                  .rank = 2,
                                  .extents = {32, 16},
                                  .stride_bytes = {0, 128},
                                  .box = {span / 4, 16},
                                  .swizzle_bytes = span});
    run(one_thread, [=] {
      expect_bytes(16 * span);
      tma_load<2>(shared(), &map, {0, 0}, barrier(), CacheHint::normal);
      mbarrier_wait(barrier(), 0);
      for (int row = 0; row < 16; ++row) {
        const int twist = span == 128 ? row & 7 : span == 64 ? row >> 1 & 3 : row >> 2 & 1;
        for (int chunk = 0; chunk < span / 16; ++chunk) {
          EXPECT_EQ(Shared::load<int>(shared(row * span + 16 * (chunk ^ twist))),
                    32 * row + 4 * chunk);
        }
      }
    });
  }
}

TEST_F(Tma, ReportsAMissingWait) {
  expect_caught("in flight", one_thread, [map = small_map()](bool broken) {
    expect_bytes(128);
    tma_load<2>(shared(), &map, {0, 0}, barrier(), CacheHint::normal);
    if (!broken) mbarrier_wait(barrier(), 0);
    Shared::load<Chunk>(shared());
  });
  expect_caught("exits with a TMA load", one_thread, [map = small_map()](bool broken) {
    expect_bytes(128);
    tma_load<2>(shared(), &map, {0, 0}, barrier(), CacheHint::normal);
    if (!broken) mbarrier_wait(barrier(), 0);
  });
}

TEST_F(Tma, ReportsAnArrivalThatMayOvertakeALoad) {
  expect_caught("may overtake", one_thread, [map = small_map()](bool broken) {
    expect_bytes(128);
    tma_load<2>(shared(), &map, {0, 0}, barrier(), CacheHint::normal);
    mbarrier_wait(barrier(), 0);
    Shared::load<Chunk>(shared());
    if (!broken) async_proxy_fence();
    mbarrier_arrive(barrier());
  });
}

TEST_F(Tma, ReportsBadOperands) {
  struct Operands {
    int bytes = 128;
    int offset = 128;
    int column = 8;
    bool copies_map = false;
  };
  const auto check = [&](const char* cause, Operands bad) {
    expect_caught(cause, one_thread, [=, map = small_map()](bool broken) {
      const Operands operands = broken ? bad : Operands{};
      const TensorMap copy = map;
      expect_bytes(operands.bytes);
      tma_load<2>(shared(operands.offset), operands.copies_map ? &copy : &map, {operands.column, 3},
                  barrier(), CacheHint::normal);
      mbarrier_wait(barrier(), 0);
    });
  };
  check("0 arrivals and 128 bytes pending", {.bytes = 256});
  check("misaligned TMA load", {.offset = 64});
  check("TMA load out of bounds", {.offset = barrier_offset});
  check("starts at a multiple of 16 bytes", {.column = 4});
  check("local copy", {.copies_map = true});
}

TEST_F(Tma, ReportsAMapLargerThanItsMemory) {
  const auto memory = allocate<u16>(255);
  expect_caught("TMA load out of bounds", one_thread,
                [map = encode(small_spec(memory.get()))](bool broken) {
                  expect_bytes(128);
                  tma_load<2>(shared(), &map, {broken ? 8 : 0, 8}, barrier(), CacheHint::normal);
                  mbarrier_wait(barrier(), 0);
                });
}

TEST_F(Tma, MulticastsToEachNamedBlock) {
  const LaunchShape pair{.blocks = 2, .shared_bytes = one_thread.shared_bytes, .cluster = 2};
  expect_caught("deadlock", pair, [map = small_map()](bool broken) {
    expect_bytes(256);
    cluster_sync<true>();
    tma_load<2>(shared(128 * block_index()), &map, {0, 0}, barrier(), CacheHint::normal, true,
                broken ? 1 : 3);
    mbarrier_wait(barrier(), 0);
    EXPECT_EQ(Shared::load<u16>(shared(0)), 7);
    EXPECT_EQ(Shared::load<u16>(shared(254)), 7);
  });
}

}  // namespace
}  // namespace heddle::emulator_test

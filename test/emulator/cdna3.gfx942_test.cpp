#include "amd_multiply.hpp"

namespace heddle::emulator_test {
namespace {

using Instruction = emulator::MatrixInstruction;

template <class T>
void check_narrow() {
  check_product<Instruction::mfma_16x16x16, T>(amd::mfma<T, T, 4, 4>);
  check_product<Instruction::mfma_32x32x8, T>(amd::mfma<T, T, 16, 4>);
}

TEST(Cdna3, MultipliesInEveryForm) {
  check_narrow<f16>();
  check_narrow<bf16>();
  check_product<Instruction::mfma_16x16x4, float>(amd::mfma<float, float, 4, 1>);
  check_product<Instruction::mfma_32x32x2, float>(amd::mfma<float, float, 16, 1>);
}

TEST(Cdna3, KeepsSubnormals) { EXPECT_EQ(subnormal_product(), 0x1p-6F); }

TEST(Cdna3, ReportsWhatItLacks) {
  expect_fault("gfx942 has no RDNA4 WMMA", {.threads = 64}, [] {
    Vec<float, 8> c{};
    amd::wmma(c, Vec<f16, 8>{}, Vec<f16, 8>{});
  });
  expect_fault("gfx942 has no cp.async", {}, [] { nvidia::copy_async_commit(); });
  expect_fault("blocks in a cluster", {.blocks = 2, .cluster = 2}, [] {});
  expect_fault("blocks in the grid", {.blocks = 1 << 24, .threads = 256}, [] {});
}

TEST(Cdna3, ChecksBufferLoads) {
  const auto memory = allocate<u64>(2);
  u64* data = memory.get();
  data[1] = 5;
  run({}, [=] {
    EXPECT_EQ(amd::load_buffer<u64>(data, 16, 8), 5U);
    EXPECT_EQ(amd::load_buffer<u64>(data, 16, 16), 0U);
    EXPECT_EQ(amd::load_buffer<u64>(data, 16, 0x80000000), 0U);
  });
  expect_caught("out of bounds", {},
                [=](bool broken) { amd::load_buffer<u64>(data, broken ? 24 : 16, 16); });
  expect_caught("partly outside", {},
                [=](bool broken) { amd::load_buffer<u64>(data, broken ? 12 : 16, 8); });
}

TEST(Cdna3, RunsThePortableIntrinsics) {
  run({.blocks = 3, .threads = 128}, [] {
    EXPECT_EQ(arch::block_count(), 3);
    EXPECT_EQ(arch::shuffle_xor(arch::thread_index(), 33), arch::thread_index() ^ 33U);
    EXPECT_EQ(arch::permute_bytes(0x33221100, 0x77665544, 0x1740), 0x11774400U);
    EXPECT_EQ(arch::dot(Vec<i8, 4>{{0x80ff0201}}, Vec<i8, 4>{{0x7f020304}}, 1), -16247);
    EXPECT_EQ(arch::dot(arch::round_pair<f16>(2, 3), arch::round_pair<f16>(5, -7), 1), -10);
  });
}

TEST(Cdna3, GroupsTheLanesOfWideReadsOutOfOrder) {
  using Counts = std::pair<i64, i64>;
  EXPECT_EQ(write_and_read_conflicts<Chunk>([](int lane) { return lane; }), Counts(0, 0));
  // Lanes 20 to 23 move to the banks of lanes 0 to 3, with which they read but do not write.
  EXPECT_EQ(write_and_read_conflicts<Chunk>([](int i) { return i / 8 == 2 ? i ^ 4 : i; }),
            Counts(0, 2));
}

}  // namespace
}  // namespace heddle::emulator_test

#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

TEST(Cdna4, CountsConflictsOver64Banks) {
  const auto reads = [](auto counts) { return counts.second; };
  EXPECT_EQ(reads(write_and_read_conflicts<u32>([](int lane) { return lane; })), 0);
  EXPECT_EQ(reads(write_and_read_conflicts<u32>([](int lane) { return 32 * lane; })), 31);
  EXPECT_EQ(reads(write_and_read_conflicts<Chunk>([](int lane) { return lane; })), 0);
  // Lanes 0 and 20 read together, and are moved to the same banks.
  EXPECT_EQ(reads(write_and_read_conflicts<Chunk>([](int i) { return i == 20 ? 64 : i; })), 1);
}

}  // namespace
}  // namespace heddle::emulator_test

// Faults of loads, stores and cp.async, and the count of bank conflicts.
#include <sys/mman.h>

#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

using namespace arch;
using namespace nvidia;

TEST(GlobalMemory, ReportsAccessPastEitherEnd) {
  const auto memory = allocate<int>(100);
  int* data = memory.get();
  expect_caught("block 1, thread 36: global store out of bounds: 4 bytes at offset 400",
                {.blocks = 2, .threads = 64}, [=](bool broken) {
                  const int i = block_index() * 64 + thread_index();
                  if (i < (broken ? 101 : 100)) Global::store(data + i, i);
                });
  expect_caught("global load out of bounds: 4 bytes at offset -4", {},
                [=](bool broken) { Global::load<int>(broken ? data - 1 : data); });
}

TEST(GlobalMemory, ReportsAVectorThatStraddlesTheEnd) {
  const auto memory = allocate<char>(31);
  expect_caught("out of bounds", {}, [data = memory.get()](bool broken) {
    Global::load<Chunk>(broken ? data + 16 : data);
  });
}

TEST(GlobalMemory, ReportsReleasedNullAndMisalignedPointers) {
  const auto memory = allocate<char>(64);
  const char* data = memory.get();
  void* released = emulator::allocate(64);
  emulator::release(released);
  expect_caught("released", {}, [=](bool broken) { Global::load<int>(broken ? released : data); });
  expect_caught("null", {}, [=](bool broken) { Global::load<int>(broken ? nullptr : data); });
  expect_caught("misaligned global load", {},
                [=](bool broken) { Global::load<Chunk>(data + (broken ? 8 : 16)); });
}

TEST(GlobalMemory, ReachesHostMemoryPastFourGibibytes) {
  constexpr std::size_t bytes = std::size_t{5} << 30;
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  char* last = static_cast<char*>(mapping) + bytes - 1;
  run({}, [=] { Global::store(last, char{7}); });
  EXPECT_EQ(*last, 7);
  munmap(mapping, bytes);
}

TEST(GlobalMemory, ReportsAccessBeforeEarlierKernelsEnd) {
  const auto memory = allocate<int>(1);
  expect_caught("before wait_for_earlier_kernels", {.starts_early = true},
                [data = memory.get()](bool broken) {
                  if (!broken) wait_for_earlier_kernels();
                  Global::store(data, 1);
                });
}

TEST(SharedMemory, ReportsBadPlaces) {
  const LaunchShape shape{.shared_bytes = 64};
  expect_caught("shared store out of bounds", shape,
                [](bool broken) { Shared::store(shared(broken ? 64 : 48), Chunk{}); });
  expect_caught("shared store out of bounds", shape,
                [](bool broken) { Shared::store(shared(broken ? -4 : 0), 1); });
  expect_caught("misaligned shared store", shape,
                [](bool broken) { Shared::store(shared(broken ? 4 : 8), u64{1}); });
}

TEST(SharedMemory, ReportsOneUnwrittenByteOfAVector) {
  for (const int gap : {0, 7, 8, 15}) {
    expect_caught("at offset " + std::to_string(gap) + " reads unwritten", {.shared_bytes = 16},
                  [=](bool broken) {
                    for (int i = 0; i < 16; ++i) {
                      if (!broken || i != gap) Shared::store(shared(i), u8{1});
                    }
                    Shared::load<Chunk>(shared());
                  });
  }
}

TEST(CopyAsync, ReportsAMissingWaitOrCommit) {
  const auto memory = allocate<Chunk>(1);
  const Chunk* data = memory.get();
  expect_caught("in flight", {.shared_bytes = 32}, [=](bool broken) {
    for (const int offset : {0, 16}) {
      copy_async<16>(shared(offset), data, true);
      copy_async_commit();
    }
    copy_async_wait<1>();
    Shared::load<Chunk>(shared(broken ? 16 : 0));
  });
  expect_caught("in flight", {.shared_bytes = 16}, [=](bool broken) {
    copy_async<16>(shared(), data, true);
    if (!broken) copy_async_commit();
    copy_async_wait<0>();
    Shared::store(shared(), 1);
  });
}

TEST(CopyAsync, CopiesOrFillsWithZeros) {
  const u64 source = 0x1122334455667788;
  std::vector<u64> result(2, 1);
  run({.threads = 2, .shared_bytes = 16}, [from = &source, to = result.data()] {
    const int i = thread_index();
    copy_async<8>(shared<u64>() + i, i == 0 ? from : nullptr, i == 0);
    copy_async_commit();
    copy_async_wait<0>();
    Global::store(to + i, Shared::load<u64>(shared<u64>() + i));
  });
  EXPECT_EQ(result, (std::vector<u64>{source, 0}));
}

using Counts = std::pair<i64, i64>;

TEST(BankConflicts, FollowTheStrideAndTheWidth) {
  EXPECT_EQ(write_and_read_conflicts<u32>([](int lane) { return lane; }), Counts(0, 0));
  EXPECT_EQ(write_and_read_conflicts<u32>([](int) { return 5; }), Counts(0, 0));
  EXPECT_EQ(write_and_read_conflicts<u16>([](int lane) { return lane; }), Counts(0, 0));
  EXPECT_EQ(write_and_read_conflicts<u32>([](int lane) { return 32 * lane; }), Counts(31, 31));
  EXPECT_EQ(write_and_read_conflicts<u64>([](int lane) { return lane; }), Counts(0, 0));
  EXPECT_EQ(write_and_read_conflicts<u64>([](int lane) { return 2 * lane; }), Counts(2, 2));
  EXPECT_EQ(write_and_read_conflicts<Chunk>([](int lane) { return lane; }), Counts(0, 0));
  EXPECT_EQ(write_and_read_conflicts<Chunk>([](int lane) { return 8 * lane; }), Counts(28, 28));
}

TEST(BankConflicts, VanishFromALoopWithASwizzle) {
  const auto count = [](int steps, bool swizzled) {
    const auto counts = conflicts_of({.threads = 32, .shared_bytes = 4096}, [=] {
      const int row = thread_index();
      Chunk* place = shared<Chunk>(128 * row) + (swizzled ? row % 8 : 0);
      copy_async<16>(place, nullptr, false);
      copy_async_commit();
      copy_async_wait<0>();
      for (int step = 0; step < steps; ++step) load_matrices<false>(place);
    });
    return Counts(counts.write_conflicts, counts.read_conflicts);
  };
  EXPECT_EQ(count(2, false), Counts(28, 56));
  EXPECT_EQ(count(4, false), Counts(28, 112));
  EXPECT_EQ(count(4, true), Counts(0, 0));
}

}  // namespace
}  // namespace heddle::emulator_test

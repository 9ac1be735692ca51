// Launches, the order of threads, barriers and clusters.
#include <algorithm>
#include <future>
#include <stdexcept>

#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

using namespace arch;
using namespace nvidia;

std::vector<int> order_under(u64 seed) {
  emulator::settings().seed = seed;
  std::vector<int> order;
  run({.blocks = 4, .threads = 96}, [log = &order] {
    block_sync();
    log->push_back(block_index() * 96 + thread_index());
  });
  emulator::settings() = {};
  return order;
}

TEST(Launch, RunsEachThreadOnceInTheOrderOfTheSeed) {
  std::vector<int> order = order_under(1);
  EXPECT_EQ(order, order_under(1));
  EXPECT_NE(order, order_under(2));
  std::ranges::sort(order);
  ASSERT_EQ(order.size(), 384U);
  for (int i = 0; i < 384; ++i) EXPECT_EQ(order[i], i);
}

TEST(Launch, IsSafeFromSeveralHostThreads) {
  std::vector<std::future<std::vector<int>>> orders(4);
  for (auto& order : orders) order = std::async(std::launch::async, order_under, 3);
  for (auto& order : orders) EXPECT_EQ(order.get(), order_under(3));
}

TEST(Launch, ReportsBrokenLimits) {
  const auto nothing = [] {};
  expect_fault("blocks in the grid, not 0", {.blocks = 0}, nothing);
  expect_fault("threads in a block, not 1025", {.threads = 1025}, nothing);
  expect_fault("bytes of shared memory, not 232449", {.shared_bytes = 232449}, nothing);
  expect_fault("blocks in a cluster, not 16", {.blocks = 16, .cluster = 16}, nothing);
  expect_fault("does not divide", {.blocks = 3, .cluster = 2}, nothing);
  expect_fault<64>("the kernel's bound of 64", {.threads = 96}, nothing);
  EXPECT_NO_THROW(
      run({.blocks = 8, .threads = 1024, .shared_bytes = 232448, .cluster = 8}, nothing));
}

TEST(Launch, RefusesAKernelBuiltForAnotherTarget) {
  const auto nothing = [] {};
  const auto entry = emulated::run<LambdaKernel<decltype(nothing), 32>>;
  run({}, nothing);
  expect_mention(error_of([&] { emulator::launch(Target::sm_80, {}, entry, &nothing, 1); }),
                 "built for sm_90a");
}

TEST(Launch, PassesOnAnExceptionOfTheKernel) {
  EXPECT_THROW(run({.threads = 64}, [] { throw std::range_error("from a functor"); }),
               std::range_error);
  EXPECT_EQ(order_under(0).size(), 384U);
}

TEST(Barriers, AMissingOneShowsInTheRead) {
  const auto exchange = [](int distance, void (*sync)()) {
    expect_caught("unwritten", {.threads = 64, .shared_bytes = 256}, [=](bool broken) {
      Shared::store(shared<int>() + thread_index(), 1);
      if (!broken) sync();
      Shared::load<int>(shared<int>() + (thread_index() ^ distance));
    });
  };
  exchange(32, block_sync);
  exchange(32, [] { named_barrier(1, 64); });
  exchange(1, wave_sync);
}

TEST(Barriers, AMissingOneBeforeReuseGivesAWrongResult) {
  for (const bool broken : {false, true}) {
    int wrong = 0;
    run({.threads = 64, .shared_bytes = 256}, [=, count = &wrong] {
      for (int step = 0; step < 2; ++step) {
        Shared::store(shared<int>() + thread_index(), step);
        block_sync();
        if (Shared::load<int>(shared<int>() + (thread_index() ^ 32)) != step) ++*count;
        if (!broken) block_sync();
      }
    });
    EXPECT_EQ(wrong > 0, broken);
  }
}

TEST(Barriers, CountThreadsThatReturnedAsArrived) {
  for (u64 seed = 0; seed < 8; ++seed) {
    emulator::settings().seed = seed;
    int passed = 0;
    run({.blocks = 2, .threads = 96, .cluster = 2}, [count = &passed] {
      if (thread_index() >= 40) return;
      wave_sync();
      block_sync();
      if (block_index() == 1) return;
      cluster_sync<true>();
      cluster_sync<false>();
      ++*count;
    });
    EXPECT_EQ(passed, 40);
  }
  emulator::settings() = {};
}

TEST(Barriers, ReportDeadlock) {
  expect_caught("waits in named_barrier", {.threads = 64},
                [](bool broken) { named_barrier(1, broken ? 96 : 64); });
  expect_caught("deadlock", {.threads = 64}, [](bool broken) {
    if (broken && thread_index() == 5) block_sync();
    wave_sync();
  });
}

TEST(Waves, ExchangeValuesAndElectOneLane) {
  std::vector<u32> values(64);
  int elected = 0;
  run({.threads = 64}, [to = values.data(), count = &elected] {
    Global::store(to + thread_index(), shuffle_xor(thread_index(), 5));
    if (elect_one()) ++*count;
  });
  for (u32 i = 0; i < 64; ++i) EXPECT_EQ(values[i], i ^ 5);
  EXPECT_EQ(elected, 2);
}

TEST(Waves, ReportDivergence) {
  expect_caught("uniform", {.threads = 64},
                [](bool broken) { uniform(thread_index() / (broken ? 16 : 32)); });
  expect_caught("needs a whole wave", {.threads = 64}, [](bool broken) {
    if (thread_index() < (broken ? 16 : 32)) elect_one();
  });
  expect_caught("diverged", {.threads = 32}, [](bool broken) {
    if (!broken || thread_index() < 16) elect_one();
    wave_sync();
  });
}

TEST(Clusters, ReportAReadFromAPeerThatHasExited) {
  expect_caught("which has exited", {.blocks = 2, .threads = 32, .shared_bytes = 16, .cluster = 2},
                [](bool broken) {
                  const u32 rank = block_index();
                  Shared::store(shared(), Chunk{{rank}});
                  cluster_sync<true>();
                  EXPECT_EQ(load_peer_shared(shared(), block_index() ^ 1)[0], rank ^ 1);
                  if (!broken) cluster_sync<true>();
                });
}

TEST(Clusters, ReportAnArrivalBeforeThePeerHasInitialised) {
  expect_caught("not initialised", {.blocks = 2, .shared_bytes = 8, .cluster = 2}, [](bool broken) {
    mbarrier_init(shared<Mbarrier>(), 1);
    mbarrier_init_fence();
    if (!broken) cluster_sync<true>();
    mbarrier_arrive_at(shared<Mbarrier>(), block_index() ^ 1);
    mbarrier_wait(shared<Mbarrier>(), 0);
  });
}

TEST(Clusters, ReportAReadOfStoresThatNoBarrierOrdered) {
  expect_caught("no ordered cluster barrier", {.blocks = 2, .shared_bytes = 16, .cluster = 2},
                [](bool broken) {
                  for (u32 round = 0; round < 2; ++round) {
                    Shared::store(shared(), Chunk{{round}});
                    if (!broken || round == 0) cluster_sync<true>();
                    cluster_sync<false>();
                    EXPECT_EQ(load_peer_shared(shared(), block_index() ^ 1)[0], round);
                    cluster_sync<false>();
                  }
                });
}

TEST(Clusters, ReportAnArrivalAtAnMbarrierWithNoFence) {
  expect_caught("no mbarrier_init_fence", {.blocks = 2, .shared_bytes = 8, .cluster = 2},
                [](bool broken) {
                  mbarrier_init(shared<Mbarrier>(), 1);
                  if (!broken) mbarrier_init_fence();
                  cluster_sync<false>();
                  mbarrier_arrive_at(shared<Mbarrier>(), block_index() ^ 1);
                  mbarrier_wait(shared<Mbarrier>(), 0);
                });
}

TEST(Mbarriers, LetAWaiterOvertakeTheLanesThatDidNotArrive) {
  for (const bool synchronised : {false, true}) {
    int done = 0, seen = 0;
    run({.threads = 64, .shared_bytes = 8}, [=, done = &done, seen = &seen] {
      if (thread_index() == 0) mbarrier_init(shared<Mbarrier>(), 1);
      block_sync();
      if (thread_index() >= 32) {
        mbarrier_wait(shared<Mbarrier>(), 0);
        *seen = *done;
        return;
      }
      const bool first = ++*done == 1;
      if (synchronised) wave_sync();
      if (first) mbarrier_arrive(shared<Mbarrier>());
    });
    EXPECT_EQ(seen, synchronised ? 32 : 1);
  }
}

TEST(Mbarriers, HangOnAWrongParityOrCount) {
  expect_caught("deadlock", {.shared_bytes = 8}, [](bool broken) {
    mbarrier_init(shared<Mbarrier>(), 1);
    mbarrier_wait(shared<Mbarrier>(), broken ? 0 : 1);
  });
  expect_caught("1 arrivals and 0 bytes", {.threads = 64, .shared_bytes = 8}, [](bool broken) {
    if (thread_index() == 0) mbarrier_init(shared<Mbarrier>(), broken ? 65 : 64);
    block_sync();
    for (int phase = 0; phase < 3; ++phase) {
      mbarrier_arrive(shared<Mbarrier>());
      mbarrier_wait(shared<Mbarrier>(), phase % 2);
    }
  });
}

TEST(Registers, CannotGrowPastThePool) {
  expect_caught<384>("more registers than the pool has", {.threads = 384}, [](bool broken) {
    if (thread_index() < 128) {
      shrink_registers<40>();
    } else if (broken) {
      grow_registers<240>();
    } else {
      grow_registers<232>();
    }
  });
  expect_fault<384>("cannot shrink from 168", {.threads = 384}, [] { shrink_registers<176>(); });
}

}  // namespace
}  // namespace heddle::emulator_test

// The state of the emulated chip while one cluster runs.
#pragma once

#include <array>
#include <deque>
#include <exception>
#include <random>
#include <span>
#include <vector>

#include "emulator/bank_conflicts.hpp"
#include "emulator/emulator.hpp"
#include "emulator/global_memory.hpp"
#include "emulator/scheduler.hpp"
#include "emulator/shared_memory.hpp"
#include "emulator/tiled_map.hpp"

namespace heddle::emulator {

inline constexpr int warpgroup_size = 128;

struct Launch {
  Target target;
  TargetInfo chip;
  LaunchShape shape;
  void (*entry)(const void*);
  const void* arguments;
  bool counts_conflicts;
  std::mt19937_64 random;
  GlobalMemory global{};
  Statistics statistics{};
};

struct Wave;
struct Block;
struct Cluster;

struct SharedRange {
  u32 offset, bytes;
};

/// A cp.async in flight.
struct AsyncCopy {
  SharedRange to;
  const void* from;  ///< null for zeros
  int group;
};

struct Thread : Fiber {
  Position position{};
  int lane = 0;
  bool exited = false;
  Wave* wave = nullptr;
  Block* block = nullptr;
  Cluster* cluster = nullptr;
  Launch* launch = nullptr;
  const void* site = nullptr;      ///< where in the kernel the current instruction stands
  const void* operands = nullptr;  ///< of the wave-wide instruction that it waits in

  std::vector<AsyncCopy> copies;
  int copy_groups = 0;
  std::vector<SharedRange> unfenced;  ///< writes since its last async_proxy_fence
  bool reads_tile = false;            ///< a load of what TMA wrote may still be under way

  bool wgmma_fenced = false;
  int wgmmas_issued = 0;
  std::vector<int> wgmma_groups;  ///< wgmmas_issued at each commit that is not yet waited for
};

/// An instruction that the lanes of a wave execute together.
struct Collective {
  const char* name;
  void (*execute)(Wave&);
  bool needs_all_lanes = false;
};

struct Wave {
  std::span<Thread> lanes;
  int live = 0;
  const Collective* collective = nullptr;
  WaitList waiting;
  BankLog banks;
};

struct PendingWgmma {
  Wgmma instruction;
  const Thread* issuer;
  int arrivals = 0;
  std::array<WgmmaRegisters, warpgroup_size> registers{};
};

struct Warpgroup {
  std::deque<PendingWgmma> wgmmas;
  int wgmmas_finished = 0;
  int wgmmas_awaited = 0;
  WaitList wgmma_waiting;

  int extra_registers = 0;  ///< of each thread, beyond those it began with
  WaitList resizing;
};

struct Barrier {
  int threads = 0;  ///< 0 for all that have not exited
  WaitList waiting;
};

struct Mbarrier {
  u32 offset;
  int arrivals;
  int pending_arrivals;
  const Thread* private_to;  ///< its maker, until a fence shows it to other blocks
  int pending_bytes = 0;
  int parity = 0;
  WaitList waiting{};
};

struct Block {
  explicit Block(int shared_bytes) : shared(shared_bytes) {}

  SharedMemory shared;
  std::vector<Thread> threads;
  std::vector<Wave> waves;
  std::vector<Warpgroup> warpgroups;
  int live = 0;
  bool may_touch_global = true;
  bool arrived_in_order = false;  ///< at the cluster's barrier
  std::array<Barrier, 16> barriers;
  std::deque<Mbarrier> mbarriers;

  int entry_registers = 0;  ///< of each thread
  int spare_registers = 0;  ///< for each thread of one warpgroup
  WaitList short_of_registers;
};

/// A TMA load in flight to one block.
struct BoxCopy {
  TiledMap map;
  Corner corner;
  const Thread* issuer;
  Block* receiver;
  u32 offset;
  Mbarrier* barrier;
  std::array<u16, 3> taps{};
};

struct Cluster {
  Cluster(Launch& launch, int first_block);
  /// Runs all threads to their end, or raises the first fault.
  void run();

  Launch& launch;
  Scheduler scheduler;
  std::deque<Block> blocks;
  std::vector<BoxCopy> box_copies;

  int live = 0;
  int barrier_phase = 0;
  int barrier_arrivals = 0;  ///< of live threads
  WaitList barrier_waiting;

  std::exception_ptr failure;
  const Thread* culprit = nullptr;
};

inline Thread& running_thread() { return *static_cast<Thread*>(running); }

/// Calls `body` in the running thread. If it raises, the thread's frames are dropped and the
/// cluster stops, so that no exception crosses a kernel.
template <class Body>
auto guarded(Thread& thread, Body body) {
  try {
    return body();
  } catch (...) {
    thread.cluster->failure = std::current_exception();
    thread.cluster->culprit = &thread;
  }
  thread.cluster->scheduler.stop();
}

}  // namespace heddle::emulator

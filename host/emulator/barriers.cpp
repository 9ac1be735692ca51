// The barriers of blocks and clusters, and the pool of registers that warpgroups wait on.
#include <utility>

#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

void open_block_barrier(const Thread& last, Barrier& barrier) {
  if (barrier.threads == 0) {
    for (Wave& wave : last.block->waves) {
      wave.banks.settle(last.launch->target, last.launch->statistics);
    }
  }
  last.cluster->scheduler.wake(barrier.waiting);
}

void meet(Thread& thread, int number, int threads, const char* name) {
  Barrier& barrier = thread.block->barriers[number];
  if (!barrier.waiting.empty() && barrier.threads != threads) {
    fault("threads disagree on the size of barrier {}", number);
  }
  barrier.threads = threads;
  if (std::ssize(barrier.waiting) + 1 == (threads == 0 ? thread.block->live : threads)) {
    open_block_barrier(thread, barrier);
  } else {
    thread.cluster->scheduler.wait(barrier.waiting, name);
  }
}

void open_cluster_barrier_if_full(Cluster& cluster) {
  if (cluster.barrier_arrivals < cluster.live) return;
  cluster.barrier_arrivals = 0;
  ++cluster.barrier_phase;
  // One thread's ordered arrival may stand for the stores of all that met it at a barrier before.
  for (Block& block : cluster.blocks) {
    if (!std::exchange(block.arrived_in_order, false)) continue;
    block.shared.show_to_peers();
    for (Mbarrier& barrier : block.mbarriers) barrier.private_to = nullptr;
  }
  cluster.scheduler.wake(cluster.barrier_waiting);
}

}  // namespace

void block_sync(Thread& thread) { meet(thread, 0, 0, "block_sync"); }

void named_barrier(Thread& thread, int number, int threads) {
  require_instruction(thread, thread.launch->chip.vendor == Vendor::nvidia, "named barriers");
  if (number < 0 || number >= std::ssize(thread.block->barriers)) {
    fault("barriers are numbered 0 to 15, not {}", number);
  }
  if (threads <= 0 || threads % 32 != 0) {
    fault("a named barrier takes whole warps, not {} threads", threads);
  }
  meet(thread, number, threads, "named_barrier");
}

void cluster_sync(Thread& thread, bool ordered) {
  require_hopper(thread, "clusters");
  Cluster& cluster = *thread.cluster;
  const auto phase = cluster.barrier_phase;
  thread.block->arrived_in_order |= ordered;
  ++cluster.barrier_arrivals;
  open_cluster_barrier_if_full(cluster);
  if (cluster.barrier_phase == phase)
    cluster.scheduler.wait(cluster.barrier_waiting, "cluster_sync");
}

void leave_barriers(Thread& thread) {
  Barrier& barrier = thread.block->barriers[0];
  if (--thread.block->live == std::ssize(barrier.waiting) && barrier.threads == 0) {
    open_block_barrier(thread, barrier);
  }
  Cluster& cluster = *thread.cluster;
  --cluster.live;
  open_cluster_barrier_if_full(cluster);
}

void set_registers(Thread& thread, int registers, bool grow) {
  require_hopper(thread, "setmaxnreg");
  if (registers < 24 || registers > 256 || registers % 8 != 0) {
    fault("setmaxnreg takes a multiple of 8 from 24 to 256, not {}", registers);
  }
  Block& block = *thread.block;
  Warpgroup& group = block.warpgroups[thread.position.thread / warpgroup_size];
  Scheduler& scheduler = thread.cluster->scheduler;
  if (std::ssize(group.resizing) + 1 < warpgroup_size) {
    scheduler.wait(group.resizing, "setmaxnreg");
    return;
  }
  const int held = block.entry_registers + group.extra_registers;
  const int gain = registers - held;
  if (grow ? gain < 0 : gain > 0) {
    fault("setmaxnreg cannot {} from {} to {} registers", grow ? "grow" : "shrink", held,
          registers);
  }
  while (block.spare_registers < gain) {
    scheduler.wait(block.short_of_registers, "setmaxnreg, for more registers than the pool has");
  }
  block.spare_registers -= gain;
  group.extra_registers += gain;
  scheduler.wake(block.short_of_registers);
  scheduler.wake(group.resizing);
}

}  // namespace heddle::emulator

// The life of a cluster: its threads start, run, and exit or get stuck.
#include "emulator/machine.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "emulator/instructions.hpp"
#include "heddle/core/integer.hpp"

namespace heddle::emulator {
namespace {

std::string name_of(const Thread& thread) {
  return fmt::format("block {}, thread {}", thread.position.block, thread.position.thread);
}

void exit_thread(Thread& thread) {
  thread.exited = true;
  leave_warpgroup(thread);
  leave_wave(thread);
  leave_barriers(thread);
  if (thread.block->live > 0) return;
  for (const BoxCopy& copy : thread.cluster->box_copies) {
    if (copy.receiver == thread.block) fault("the block exits with a TMA load to it in flight");
  }
}

void run_thread() {
  Thread& thread = running_thread();
  guarded(thread, [&] {
    thread.launch->entry(thread.launch->arguments);
    exit_thread(thread);
  });
  thread.cluster->scheduler.finish();
}

/// Names one thread for each thing that a block waits for.
[[noreturn]] void report_deadlock(Cluster& cluster) {
  std::string waits;
  for (const Block& block : cluster.blocks) {
    std::set<const char*> reasons;
    for (const Thread& thread : block.threads) {
      if (thread.exited || !reasons.insert(thread.waits_for).second) continue;
      if (waits.empty()) cluster.culprit = &thread;
      waits += fmt::format("\n  {} waits in {}", name_of(thread), thread.waits_for);
    }
    for (const Mbarrier& barrier : block.mbarriers) {
      if (barrier.waiting.empty()) continue;
      waits +=
          fmt::format("\n  {} is at the mbarrier at offset {}: {} arrivals and {} bytes pending",
                      name_of(*static_cast<const Thread*>(barrier.waiting.front())), barrier.offset,
                      barrier.pending_arrivals, barrier.pending_bytes);
    }
  }
  fault("deadlock{}", waits);
}

int waves_per_block(const Launch& launch) {
  return ceil_div(launch.shape.threads, launch.chip.wave_size);
}

}  // namespace

Cluster::Cluster(Launch& launch, int first_block)
    : launch(launch),
      scheduler(launch.shape.cluster * waves_per_block(launch), launch.random, run_thread),
      live(launch.shape.cluster * launch.shape.threads) {
  const LaunchShape& shape = launch.shape;
  const int wave_size = launch.chip.wave_size;
  WaitList fibers;
  for (int rank = 0; rank < shape.cluster; ++rank) {
    Block& block = blocks.emplace_back(shape.shared_bytes);
    block.threads.resize(shape.threads);
    block.waves.resize(waves_per_block(launch));
    block.warpgroups.resize(ceil_div(shape.threads, warpgroup_size));
    block.live = shape.threads;
    block.may_touch_global = !(shape.starts_early && launch.chip.tma);
    for (int index = 0; index < shape.threads; ++index) {
      Thread& thread = block.threads[index];
      thread.position = {index,        shape.threads, first_block + rank,
                         shape.blocks, rank,          block.shared.data()};
      thread.team = rank * waves_per_block(launch) + index / wave_size;
      thread.lane = index % wave_size;
      thread.wave = &block.waves[index / wave_size];
      thread.wave->lanes = std::span(&thread - thread.lane, ++thread.wave->live);
      thread.block = &block;
      thread.cluster = this;
      thread.launch = &launch;
      fibers.push_back(&thread);
    }
  }
  scheduler.start(std::move(fibers));
}

void Cluster::run() {
  try {
    while (true) {
      scheduler.run();
      if (failure) std::rethrow_exception(failure);
      if (live == 0) return;
      // Asynchronous work completes only when no thread can go on without it.
      if (!finish_wgmma(*this) && !finish_box_copy(*this)) report_deadlock(*this);
    }
  } catch (const Error& error) {
    fault("emu:{}, {}: {}", launch.chip.name, name_of(*culprit), error.what());
  }
}

}  // namespace heddle::emulator

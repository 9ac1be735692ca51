// Barriers in shared memory. Their eight bytes there hold an index into Block::mbarriers.
#include <cstring>

#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

constexpr u32 mbarrier_bytes = sizeof(u64);
constexpr int largest_count = (1 << 20) - 1;

u32 locate(const Thread& thread, const void* barrier) {
  require_hopper(thread, "mbarrier");
  return thread.block->shared.locate(barrier, mbarrier_bytes, mbarrier_bytes, "mbarrier");
}

}  // namespace

Mbarrier& find_mbarrier(const Thread& thread, const void* barrier, Block& owner) {
  const u32 offset = locate(thread, barrier);
  u64 index = 0;
  std::memcpy(&index, owner.shared.data() + offset, sizeof index);
  if (!owner.shared.holds(offset, mbarrier_bytes, SharedMemory::State::mbarrier) ||
      index >= owner.mbarriers.size()) {
    fault("the mbarrier at offset {} of block {} is not initialised, or was overwritten", offset,
          owner.threads.front().position.block);
  }
  if (&owner != thread.block && owner.mbarriers[index].private_to != nullptr) {
    fault("the mbarrier at offset {} of block {} had no mbarrier_init_fence", offset,
          owner.threads.front().position.block);
  }
  return owner.mbarriers[index];
}

void count_bytes(Scheduler& scheduler, Mbarrier& barrier, int bytes) {
  barrier.pending_bytes -= bytes;
  if (barrier.pending_arrivals != 0 || barrier.pending_bytes != 0) return;
  barrier.pending_arrivals = barrier.arrivals;
  barrier.parity ^= 1;
  scheduler.wake(barrier.waiting);
}

void mbarrier_init(Thread& thread, void* barrier, int arrivals) {
  const u32 offset = locate(thread, barrier);
  if (arrivals < 1 || arrivals > largest_count) {
    fault("an mbarrier counts 1 to {} arrivals, not {}", largest_count, arrivals);
  }
  Block& block = *thread.block;
  const u64 index = block.mbarriers.size();
  block.mbarriers.push_back({.offset = offset,
                             .arrivals = arrivals,
                             .pending_arrivals = arrivals,
                             .private_to = &thread});
  std::memcpy(barrier, &index, sizeof index);
  block.shared.mark(offset, mbarrier_bytes, SharedMemory::State::mbarrier);
}

void mbarrier_init_fence(Thread& thread) {
  require_hopper(thread, "mbarrier");
  for (Mbarrier& barrier : thread.block->mbarriers) {
    if (barrier.private_to == &thread) barrier.private_to = nullptr;
  }
}

void mbarrier_arrive(Thread& thread, void* barrier, int rank, int expected_bytes) {
  Mbarrier& state = find_mbarrier(thread, barrier, peer(thread, rank));
  if (expected_bytes < 0 || expected_bytes > largest_count - state.pending_bytes) {
    fault("an mbarrier expects 0 to {} bytes, not {}", largest_count, expected_bytes);
  }
  if (thread.reads_tile && expected_bytes == 0)
    fault("an arrival may overtake the loads from a TMA tile: call async_proxy_fence before it");
  if (state.pending_arrivals-- == 0) {
    fault("the mbarrier at offset {} gets more than its {} arrivals in one phase", state.offset,
          state.arrivals);
  }
  const int parity = state.parity;
  count_bytes(thread.cluster->scheduler, state, -expected_bytes);
  // One lane often arrives for its wave, whose other lanes may not be done with what it releases.
  if (state.parity != parity) thread.cluster->scheduler.give_way();
}

void mbarrier_wait(Thread& thread, void* barrier, int parity) {
  if (parity != 0 && parity != 1) fault("a parity is 0 or 1, not {}", parity);
  Mbarrier& state = find_mbarrier(thread, barrier, *thread.block);
  if (state.parity == parity) thread.cluster->scheduler.wait(state.waiting, "mbarrier_wait");
}

}  // namespace heddle::emulator

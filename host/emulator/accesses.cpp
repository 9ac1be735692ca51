// Loads, stores and cp.async.
#include <cstring>

#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

using State = SharedMemory::State;

void check_global(const Thread& thread, const void* address, int bytes, const char* access) {
  require_earlier_kernels(thread, access);
  thread.launch->global.check(address, bytes, access);
  if ((reinterpret_cast<u64>(address) & (bytes - 1)) != 0) {
    fault("misaligned {}: address {} is no multiple of {}", access, address, bytes);
  }
}

SharedRange touch_shared(const Thread& thread, const void* address, u32 bytes, bool writes,
                         const char* access) {
  const u32 offset = thread.block->shared.locate(address, bytes, bytes, access);
  if (thread.launch->counts_conflicts) {
    const auto site = reinterpret_cast<std::uintptr_t>(thread.site);
    thread.wave->banks.record({site, bytes, writes}, thread.lane, offset);
  }
  return {offset, bytes};
}

void await_fence(Thread& thread, SharedRange range) {
  if (thread.launch->chip.tma) thread.unfenced.push_back(range);
}

}  // namespace

void wait_for_earlier_kernels(Thread& thread) { thread.block->may_touch_global = true; }

void require_earlier_kernels(const Thread& thread, const char* access) {
  if (!thread.block->may_touch_global) {
    fault("{} before wait_for_earlier_kernels in a kernel that starts early", access);
  }
}

void read_global(Thread& thread, const void* address, int bytes) {
  check_global(thread, address, bytes, "global load");
}

void write_global(Thread& thread, void* address, int bytes) {
  check_global(thread, address, bytes, "global store");
}

void read_shared(Thread& thread, const void* address, int bytes) {
  const SharedRange range = touch_shared(thread, address, bytes, false, "shared load");
  thread.block->shared.check_read(range.offset, range.bytes, State::written, "shared load");
  thread.reads_tile |= thread.block->shared.holds(range.offset, range.bytes, State::fenced);
}

void write_shared(Thread& thread, void* address, int bytes) {
  const SharedRange range = touch_shared(thread, address, bytes, true, "shared store");
  thread.block->shared.write(range.offset, range.bytes);
  await_fence(thread, range);
}

void copy_async(Thread& thread, void* shared, const void* global, int bytes, bool valid) {
  require_instruction(thread, thread.launch->chip.async_copy, "cp.async");
  if (valid) check_global(thread, global, bytes, "cp.async");
  const SharedRange range = touch_shared(thread, shared, bytes, true, "cp.async");
  thread.block->shared.mark(range.offset, range.bytes, State::in_flight);
  thread.copies.push_back({range, valid ? global : nullptr, thread.copy_groups});
}

void copy_async_commit(Thread& thread) {
  require_instruction(thread, thread.launch->chip.async_copy, "cp.async");
  ++thread.copy_groups;
}

void copy_async_wait(Thread& thread, int pending) {
  require_instruction(thread, thread.launch->chip.async_copy, "cp.async");
  static constexpr char zeros[16] = {};
  SharedMemory& shared = thread.block->shared;
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group < thread.copy_groups - pending; ++copy) {
    const auto [offset, bytes] = copy->to;
    std::memcpy(shared.data() + offset, copy->from != nullptr ? copy->from : zeros, bytes);
    shared.mark(offset, bytes, State::written);
    await_fence(thread, copy->to);
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

void async_proxy_fence(Thread& thread) {
  require_hopper(thread, "async proxy");
  for (const auto [offset, bytes] : thread.unfenced) thread.block->shared.fence(offset, bytes);
  thread.unfenced.clear();
  thread.reads_tile = false;
}

u32 shared_address(Thread& thread, const void* address) {
  // As on the hardware, the top byte tells the blocks of a cluster apart.
  const u32 window = static_cast<u32>(thread.position.cluster_rank) << 24;
  return window + shared_window_start + thread.block->shared.locate(address, 0, 1, "address");
}

Block& peer(const Thread& thread, int rank) {
  if (rank == own_block) return *thread.block;
  const int size = thread.launch->shape.cluster;
  if (rank < 0 || rank >= size) fault("a cluster of {} has no block of rank {}", size, rank);
  Block& block = thread.cluster->blocks[rank];
  if (block.live == 0) fault("access to the shared memory of rank {}, which has exited", rank);
  return block;
}

const void* read_peer_shared(Thread& thread, const void* address, int bytes, int rank) {
  require_hopper(thread, "clusters");
  const u32 offset = thread.block->shared.locate(address, bytes, bytes, "peer load");
  SharedMemory& shared = peer(thread, rank).shared;
  shared.check_read(offset, bytes, &shared == &thread.block->shared ? State::written : State::shown,
                    "peer load");
  return shared.data() + offset;
}

}  // namespace heddle::emulator

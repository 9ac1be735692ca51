// The functions behind Interface, each for the thread that executes it, and what they share.
#pragma once

#include "emulator/fault.hpp"
#include "emulator/machine.hpp"

namespace heddle::emulator {

inline void require_instruction(const Thread& thread, bool present, const char* name) {
  if (!present) fault("{} has no {}", thread.launch->chip.name, name);
}
inline void require_hopper(const Thread& thread, const char* name) {
  require_instruction(thread, thread.launch->chip.tma, name);
}

// ---- accesses.cpp

void wait_for_earlier_kernels(Thread& thread);
void require_earlier_kernels(const Thread& thread, const char* access);
void read_global(Thread& thread, const void* address, int bytes);
void write_global(Thread& thread, void* address, int bytes);
void read_shared(Thread& thread, const void* address, int bytes);
void write_shared(Thread& thread, void* address, int bytes);
void copy_async(Thread& thread, void* shared, const void* global, int bytes, bool valid);
void copy_async_commit(Thread& thread);
void copy_async_wait(Thread& thread, int pending);
void async_proxy_fence(Thread& thread);
u32 shared_address(Thread& thread, const void* address);
/// The block of this rank, or `own_block`, which must still be running.
Block& peer(const Thread& thread, int rank);
const void* read_peer_shared(Thread& thread, const void* address, int bytes, int rank);

// ---- collectives.cpp

/// Returns once every live lane has come and the instruction is executed.
void converge(Thread& thread, const Collective& collective, const void* operands);
void leave_wave(Thread& thread);
void wave_sync(Thread& thread);
int uniform(Thread& thread, int value);
u32 shuffle(Thread& thread, u32 value, int source_lane);
bool elect_one(Thread& thread);
void load_matrices(Thread& thread, const void* shared_row, bool transposed, u32* registers);

template <class Operands>
const Operands& operands_of(const Thread& lane) {
  return *static_cast<const Operands*>(lane.operands);
}

// ---- barriers.cpp

void block_sync(Thread& thread);
void named_barrier(Thread& thread, int number, int threads);
void cluster_sync(Thread& thread, bool ordered);
void leave_barriers(Thread& thread);
void set_registers(Thread& thread, int registers, bool grow);

// ---- mbarrier.cpp

void mbarrier_init(Thread& thread, void* barrier, int arrivals);
void mbarrier_init_fence(Thread& thread);
void mbarrier_arrive(Thread& thread, void* barrier, int rank, int expected_bytes);
void mbarrier_wait(Thread& thread, void* barrier, int parity);
/// The mbarrier in `owner` at the place that `barrier` has in the thread's own block.
Mbarrier& find_mbarrier(const Thread& thread, const void* barrier, Block& owner);
void count_bytes(Scheduler& scheduler, Mbarrier& barrier, int bytes);

// ---- tma.cpp

void tma_load(Thread& thread, const TmaLoad& load);
void tma_prefetch(Thread& thread, const TensorMap* map, const int* corner, int rank);
/// Completes one copy that a thread waits for, if there is one.
bool finish_box_copy(Cluster& cluster);

// ---- matrix.cpp

void multiply(Thread& thread, const Multiply& operands);

// ---- wgmma.cpp

void wgmma(Thread& thread, const Wgmma& instruction, const WgmmaRegisters& own);
void wgmma_fence(Thread& thread);
void wgmma_commit(Thread& thread);
void wgmma_wait(Thread& thread, int pending);
void leave_warpgroup(const Thread& thread);
/// Completes one wgmma that a thread waits for, if there is one.
bool finish_wgmma(Cluster& cluster);

}  // namespace heddle::emulator

// NVIDIA's instructions, as calls of the emulator. It reports those that the target lacks.
#pragma once

#include "heddle/arch/emulated/machine.hpp"
#include "heddle/arch/nvidia/instructions.hpp"

namespace heddle::nvidia {

template <bool Transposed>
HEDDLE_DEVICE Vec<u32, 4> load_matrices(const void* shared_row) {
  Vec<u32, 4> registers{};
  emulated::machine->load_matrices(shared_row, Transposed, registers.words);
  return registers;
}

template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k8(Vec<Sum, 4>& c, Vec<T, 4> a, Vec<T, 2> b) {
  emulated::multiply<T>(emulator::MatrixInstruction::mma_m16n8k8, c, &a, &b);
}
template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k16(Vec<Sum, 4>& c, Vec<T, 8> a, Vec<T, 4> b) {
  emulated::multiply<T>(emulator::MatrixInstruction::mma_m16n8k16, c, &a, &b);
}
template <class T, int Count>
HEDDLE_DEVICE void mma_m8n8(Vec<i32, 2>& c, Vec<T, Count> a, Vec<T, Count> b) {
  using enum emulator::MatrixInstruction;
  emulated::multiply<T>(Same<T, u4> ? mma_m8n8k32 : mma_m8n8k16, c, &a, &b);
}
template <class A, class B, int Count>
HEDDLE_DEVICE void mma_m16n8(Vec<SumOf<A>, 4>& c, Vec<A, 2 * Count> a, Vec<B, Count> b) {
  using enum emulator::MatrixInstruction;
  emulated::multiply<A, B>(Count == 2   ? mma_tf32
                           : Count == 8 ? mma_m16n8k32
                                        : mma_m16n8k64,
                           c, &a, &b);
}
HEDDLE_DEVICE void mma_m8n8k4(Vec<f64, 2>& c, f64 a, f64 b) {
  emulated::multiply<f64>(emulator::MatrixInstruction::mma_m8n8k4, c, &a, &b);
}
HEDDLE_DEVICE void mma_f64(Vec<f64, 4>& c, const Vec<f64, 8>& a, const Vec<f64, 4>& b) {
  emulated::multiply<f64>(emulator::MatrixInstruction::mma_f64, c, &a, &b);
}
template <class T>
HEDDLE_DEVICE void mma_sparse_m16n8k32(Vec<float, 4>& c, Vec<T, 8> a, Vec<T, 8> b, u32 metadata) {
  emulated::multiply<T>(emulator::MatrixInstruction::mma_sparse, c, &a, &b, metadata);
}

HEDDLE_DEVICE void named_barrier(int number, int threads) {
  emulated::machine->named_barrier(number, threads);
}

template <int Bytes>
HEDDLE_DEVICE void copy_async(void* shared, const void* global, bool valid) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16, "heddle: cp.async has 4, 8 or 16 bytes");
  emulated::machine->copy_async(shared, global, Bytes, valid);
}
HEDDLE_DEVICE void copy_async_commit() { emulated::machine->copy_async_commit(); }
template <int Pending>
HEDDLE_DEVICE void copy_async_wait() {
  emulated::machine->copy_async_wait(Pending);
}

HEDDLE_DEVICE void mbarrier_init(Mbarrier* barrier, int arrivals) {
  emulated::machine->mbarrier_init(barrier, arrivals);
}
HEDDLE_DEVICE void mbarrier_init_fence() { emulated::machine->mbarrier_init_fence(); }
HEDDLE_DEVICE void mbarrier_arrive(Mbarrier* barrier) {
  emulated::machine->mbarrier_arrive(barrier, emulator::own_block, 0);
}
HEDDLE_DEVICE void mbarrier_arrive_at(Mbarrier* barrier, int rank) {
  emulated::machine->mbarrier_arrive(barrier, rank, 0);
}
HEDDLE_DEVICE void mbarrier_arrive_expecting(Mbarrier* barrier, int bytes) {
  emulated::machine->mbarrier_arrive(barrier, emulator::own_block, bytes);
}
HEDDLE_DEVICE void mbarrier_wait(Mbarrier* barrier, int parity) {
  emulated::machine->mbarrier_wait(barrier, parity);
}

HEDDLE_DEVICE bool elect_one() { return emulated::machine->elect_one(); }

HEDDLE_DEVICE void tma_prefetch_map(const TensorMap* map) {
  emulated::machine->tma_prefetch(map, nullptr, 0);
}
template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_load(void* shared, const TensorMap* map, const int (&corner)[Rank],
                            Mbarrier* barrier, CacheHint /*hint*/, TapOffsets taps) {
  emulated::machine->tma_load(
      {shared, map, corner, Rank, barrier, false, 0, Im2col ? taps.along : nullptr});
}
template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_multicast(void* shared, const TensorMap* map, const int (&corner)[Rank],
                                 Mbarrier* barrier, CacheHint /*hint*/, u16 receivers,
                                 TapOffsets taps) {
  emulated::machine->tma_load(
      {shared, map, corner, Rank, barrier, true, receivers, Im2col ? taps.along : nullptr});
}
template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_prefetch(const TensorMap* map, const int (&corner)[Rank],
                                TapOffsets /*taps*/) {
  emulated::machine->tma_prefetch(map, corner, Rank);
}
HEDDLE_DEVICE void bulk_prefetch(const void* /*global*/, int /*bytes*/) {}
HEDDLE_DEVICE void pause() {}
HEDDLE_DEVICE void prefetch_line(const void* /*global*/) {}

HEDDLE_DEVICE void async_proxy_fence() { emulated::machine->async_proxy_fence(); }

HEDDLE_DEVICE int cluster_rank() { return emulated::machine->position()->cluster_rank; }
template <bool Ordered>
HEDDLE_DEVICE void cluster_arrive() {
  emulated::machine->cluster_arrive(Ordered);
}
HEDDLE_DEVICE void cluster_wait() { emulated::machine->cluster_wait(); }
HEDDLE_DEVICE Vec<u32, 4> load_peer_shared(const void* shared, int rank) {
  return emulated::read<Vec<u32, 4>>(emulated::machine->read_peer_shared(shared, 16, rank));
}

template <int Registers>
HEDDLE_DEVICE void shrink_registers() {
  emulated::machine->set_registers(Registers, false);
}
template <int Registers>
HEDDLE_DEVICE void grow_registers() {
  emulated::machine->set_registers(Registers, true);
}

HEDDLE_DEVICE u32 shared_address(const void* shared) {
  return emulated::machine->shared_address(shared);
}

// The emulator keeps the addresses of the registers, and reads and writes them at the wait.
template <class T, int N, bool TransposedA, bool TransposedB, class OfB, class Sum, int Count,
          class A>
HEDDLE_DEVICE void wgmma(Vec<Sum, Count>& c, const A& a, u64 b, bool accumulate) {
  static_assert(2 * Count >= N, "heddle: wgmma needs N / 2 sums");
  static_assert(N % 8 == 0 && N <= 256, "heddle: wgmma's N is a multiple of 8 up to 256");
  static_assert(sizeof(T) == 2 || !(TransposedA || TransposedB),
                "heddle: wgmma transposes only 16-bit operands");
  using enum emulator::Wgmma::Source;
  const auto issue = [&](emulator::Wgmma::Source source, u64 descriptor, u32 metadata) {
    emulated::machine->wgmma({number_of<T>, number_of<OfB>, emulated::checked_sum<T, Sum>(), source,
                              N, descriptor, b, TransposedA, TransposedB, accumulate},
                             {&c, &a, metadata});
  };
  if constexpr (Same<A, u64>) {
    issue(tile, a, 0);
  } else if constexpr (Same<A, SparseOperand>) {
    issue(sparse_tile, a.descriptor, a.metadata);
  } else {
    issue(registers, 0, 0);
  }
}
HEDDLE_DEVICE void wgmma_fence() { emulated::machine->wgmma_fence(); }
HEDDLE_DEVICE void wgmma_commit() { emulated::machine->wgmma_commit(); }
template <int Pending>
HEDDLE_DEVICE void wgmma_wait() {
  emulated::machine->wgmma_wait(Pending);
}
template <class Sum, int Count>
HEDDLE_DEVICE void pin_registers(Vec<Sum, Count>& /*c*/) {}

}  // namespace heddle::nvidia

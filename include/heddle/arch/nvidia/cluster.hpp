// Hopper's barriers, its copy engine (TMA) and its clusters.
#pragma once

#include "heddle/arch/nvidia/warp.hpp"

// clang-format off
namespace heddle::nvidia {
namespace detail {

/// The address of the same place in the shared memory of block `rank`.
HEDDLE_DEVICE u32 peer_address(const void* shared, int rank) {
  u32 address = 0;
  HEDDLE_ON_CHIP(asm("mapa.shared::cluster.u32 %0, %1, %2;"
                     : "=r"(address) : "r"(shared_address(shared)), "r"(rank)));
  return address;
}

}  // namespace detail

struct Mbarrier {
  u64 state;
};

HEDDLE_DEVICE void mbarrier_init(Mbarrier* barrier, int arrivals) {
  HEDDLE_EMULATE(emulated::machine->mbarrier_init(barrier, arrivals));
  HEDDLE_PTX("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
             "r"(arrivals) : "memory");
}
/// Publishes this thread's mbarrier_init calls; a block or cluster barrier must follow.
HEDDLE_DEVICE void mbarrier_init_fence() {
  HEDDLE_EMULATE(emulated::machine->mbarrier_init_fence());
  HEDDLE_PTX("fence.mbarrier_init.release.cluster;" ::: "memory");
}
HEDDLE_DEVICE void mbarrier_arrive(Mbarrier* barrier) {
  HEDDLE_EMULATE(emulated::machine->mbarrier_arrive(barrier, emulator::own_block, 0));
  HEDDLE_PTX("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}
/// Arrives on the barrier at the same place in block `rank` of the cluster. A release at cluster
/// scope would wait for all of this thread's stores; freeing a stage needs none.
HEDDLE_DEVICE void mbarrier_arrive_at(Mbarrier* barrier, int rank) {
  HEDDLE_EMULATE(emulated::machine->mbarrier_arrive(barrier, rank, 0));
  HEDDLE_PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];"
             :: "r"(detail::peer_address(barrier, rank)) : "memory");
}
HEDDLE_DEVICE void mbarrier_arrive_expecting(Mbarrier* barrier, int bytes) {
  HEDDLE_EMULATE(emulated::machine->mbarrier_arrive(barrier, emulator::own_block, bytes));
  HEDDLE_PTX(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
      "r"(bytes) : "memory");
}
/// Waits until the phase with this parity has ended.
HEDDLE_DEVICE void mbarrier_wait(Mbarrier* barrier, int parity) {
  HEDDLE_EMULATE(emulated::machine->mbarrier_wait(barrier, parity));
  HEDDLE_PTX(
      "{ .reg .pred ended;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
      "@!ended bra again; }" ::"r"(shared_address(barrier)),
      "r"(parity) : "memory");
}

/// True in exactly one lane of the warp, which calls it together.
HEDDLE_DEVICE bool elect_one() {
  u32 elected = 0;
  HEDDLE_EMULATE(elected = emulated::machine->elect_one());
  HEDDLE_PTX("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

HEDDLE_DEVICE void tma_prefetch_map(const TensorMap* map) {
  HEDDLE_EMULATE(emulated::machine->tma_prefetch(map, nullptr, 0));
  HEDDLE_PTX("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

/// What an im2col copy adds to each pixel's coordinates, the fastest axis first.
struct TapOffsets {
  u16 along[3];
};

// Every form passes the map as %0, five coordinates and three offsets, so that further operands
// start at %9.
#define HEDDLE_TMA_FORM(rank, im2col, mode, coordinates, offsets, opcode, spaces, options,      \
                        barrier, rest, ...)                                                     \
  if constexpr (Rank == rank && Im2col == im2col)                                               \
  HEDDLE_PTX(opcode "." #rank "d." spaces mode options " [%0, {" coordinates                    \
                    "}]" barrier offsets rest ";" ::"l"(map),                                   \
             "r"(corner[0]), "r"(corner[1]), "r"(corner[2 % Rank]), "r"(corner[3 % Rank]),      \
             "r"(corner[4 % Rank]), "h"(taps.along[0]), "h"(taps.along[1]), "h"(taps.along[2]), \
             ##__VA_ARGS__ : "memory")
#define HEDDLE_TMA(...)                                                                      \
  static_assert(Rank >= 2 + Im2col && Rank <= 5, "heddle: a TMA box has 2 to 5 dimensions"); \
  HEDDLE_TMA_FORM(2, false, "", "%1, %2", "", __VA_ARGS__);                                  \
  HEDDLE_TMA_FORM(3, false, "", "%1, %2, %3", "", __VA_ARGS__);                              \
  HEDDLE_TMA_FORM(4, false, "", "%1, %2, %3, %4", "", __VA_ARGS__);                          \
  HEDDLE_TMA_FORM(5, false, "", "%1, %2, %3, %4, %5", "", __VA_ARGS__);                      \
  HEDDLE_TMA_FORM(3, true, ".im2col", "%1, %2, %3", ", {%6}", __VA_ARGS__);                  \
  HEDDLE_TMA_FORM(4, true, ".im2col", "%1, %2, %3, %4", ", {%6, %7}", __VA_ARGS__);          \
  HEDDLE_TMA_FORM(5, true, ".im2col", "%1, %2, %3, %4, %5", ", {%6, %7, %8}", __VA_ARGS__)

/// Copies the box at `corner` to shared memory and counts its bytes on `barrier`. With `multicast`,
/// which should be a constant, it does so in each block whose bit is set in `receivers`.
template <int Rank, bool Im2col = false>
HEDDLE_DEVICE void tma_load(void* shared, const TensorMap* map, const int (&corner)[Rank],
                            Mbarrier* barrier, CacheHint hint, bool multicast = false,
                            u16 receivers = 0, TapOffsets taps = {}) {
  HEDDLE_EMULATE(emulated::machine->tma_load(
      {shared, map, corner, Rank, barrier, multicast, receivers, Im2col ? taps.along : nullptr}));
  if (!multicast) {
    HEDDLE_TMA("cp.async.bulk.tensor", "shared::cluster.global",
               ".mbarrier::complete_tx::bytes.L2::cache_hint [%9],", ", [%10]", ", %11",
               "r"(shared_address(shared)), "r"(shared_address(barrier)),
               "l"(static_cast<u64>(hint)));
  } else {
    HEDDLE_TMA("cp.async.bulk.tensor", "shared::cluster.global",
               ".mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [%9],", ", [%10]",
               ", %11, %12", "r"(shared_address(shared)), "r"(shared_address(barrier)),
               "h"(receivers), "l"(static_cast<u64>(hint)));
  }
}

/// Brings the box into L2. It has no visible effect, so it may precede wait_for_earlier_kernels.
template <int Rank, bool Im2col = false>
HEDDLE_DEVICE void tma_prefetch(const TensorMap* map, const int (&corner)[Rank],
                                TapOffsets taps = {}) {
  HEDDLE_EMULATE(emulated::machine->tma_prefetch(map, corner, Rank));
  HEDDLE_TMA("cp.async.bulk.prefetch.tensor", "L2.global", "", "", "");
}
/// Lets other waves issue first.
HEDDLE_DEVICE void pause() { HEDDLE_PTX("nanosleep.u32 0;"); }
/// Asks for the cache line, without waiting.
HEDDLE_DEVICE void prefetch_line(const void* global, bool to_l1 = true) {
  if (to_l1) HEDDLE_PTX("prefetch.global.L1 [%0];" ::"l"(global));
  if (!to_l1) HEDDLE_PTX("prefetch.global.L2 [%0];" ::"l"(global));
}
/// Brings a range into L2. Its address and length are multiples of 16.
HEDDLE_DEVICE void bulk_prefetch(const void* global, int bytes) {
  HEDDLE_PTX("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes) : "memory");
}

#undef HEDDLE_TMA
#undef HEDDLE_TMA_FORM

/// Makes this thread's earlier writes to shared memory visible to wgmma and TMA.
HEDDLE_DEVICE void async_proxy_fence() {
  HEDDLE_EMULATE(emulated::machine->async_proxy_fence());
  HEDDLE_PTX("fence.proxy.async.shared::cta;" ::: "memory");
}

/// A barrier of all threads in the cluster. With `Ordered`, it also orders their memory accesses,
/// which makes it wait for this thread's stores.
template <bool Ordered>
HEDDLE_DEVICE void cluster_sync() {
  HEDDLE_EMULATE(emulated::machine->cluster_sync(Ordered));
  if constexpr (Ordered) {
    HEDDLE_PTX("barrier.cluster.arrive.release;" ::: "memory");
  } else {
    HEDDLE_PTX("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
  HEDDLE_PTX("barrier.cluster.wait;" ::: "memory");
}

/// Reads 16 bytes at the same place in the shared memory of block `rank`.
HEDDLE_DEVICE Vec<u32, 4> load_peer_shared(const void* shared, int rank) {
  Vec<u32, 4> value;
  HEDDLE_EMULATE(
      __builtin_memcpy(&value, emulated::machine->read_peer_shared(shared, 16, rank), 16));
  HEDDLE_PTX("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
             : "=r"(value[0]), "=r"(value[1]), "=r"(value[2]), "=r"(value[3])
             : "r"(detail::peer_address(shared, rank)) : "memory");
  return value;
}

}  // namespace heddle::nvidia
// clang-format on

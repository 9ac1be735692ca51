// The PTX of Hopper's barriers, its copy engine (TMA) and its clusters.
#pragma once

#include "heddle/arch/nvidia/warp.hpp"

namespace heddle::nvidia {
namespace detail {

/// The address of the same place in the shared memory of block `rank`.
HEDDLE_DEVICE u32 peer_address(const void* shared, int rank) {
  u32 address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(shared)), "r"(rank));
  return address;
}

}  // namespace detail

HEDDLE_DEVICE void mbarrier_init(Mbarrier* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(arrivals)
               : "memory");
}
HEDDLE_DEVICE void mbarrier_init_fence() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}
HEDDLE_DEVICE void mbarrier_arrive(Mbarrier* barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier))
               : "memory");
}
// A release at cluster scope would wait for all of this thread's stores. Freeing a stage needs
// none.
HEDDLE_DEVICE void mbarrier_arrive_at(Mbarrier* barrier, int rank) {
  asm volatile(
      "mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(detail::peer_address(barrier, rank))
      : "memory");
}
HEDDLE_DEVICE void mbarrier_arrive_expecting(Mbarrier* barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
      "r"(bytes)
      : "memory");
}
HEDDLE_DEVICE void mbarrier_wait(Mbarrier* barrier, int parity) {
  asm volatile(
      "{ .reg .pred ended;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
      "@!ended bra again; }" ::"r"(shared_address(barrier)),
      "r"(parity)
      : "memory");
}

HEDDLE_DEVICE bool elect_one() {
  u32 elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

HEDDLE_DEVICE void tma_prefetch_map(const TensorMap* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

// Every form passes the map as %0, five coordinates and three offsets, so that further operands
// start at %9.
#define HEDDLE_TMA_FORM(rank, im2col, mode, coordinates, offsets, opcode, spaces, options,        \
                        barrier, rest, ...)                                                       \
  if constexpr (Rank == rank && Im2col == im2col)                                                 \
  asm volatile(opcode "." #rank "d." spaces mode options " [%0, {" coordinates                    \
                      "}]" barrier offsets rest ";" ::"l"(map),                                   \
               "r"(corner[0]), "r"(corner[1]), "r"(corner[2 % Rank]), "r"(corner[3 % Rank]),      \
               "r"(corner[4 % Rank]), "h"(taps.along[0]), "h"(taps.along[1]), "h"(taps.along[2]), \
               ##__VA_ARGS__                                                                      \
               : "memory")
#define HEDDLE_TMA(...)                                                                      \
  static_assert(Rank >= 2 + Im2col && Rank <= 5, "heddle: a TMA box has 2 to 5 dimensions"); \
  HEDDLE_TMA_FORM(2, false, "", "%1, %2", "", __VA_ARGS__);                                  \
  HEDDLE_TMA_FORM(3, false, "", "%1, %2, %3", "", __VA_ARGS__);                              \
  HEDDLE_TMA_FORM(4, false, "", "%1, %2, %3, %4", "", __VA_ARGS__);                          \
  HEDDLE_TMA_FORM(5, false, "", "%1, %2, %3, %4, %5", "", __VA_ARGS__);                      \
  HEDDLE_TMA_FORM(3, true, ".im2col", "%1, %2, %3", ", {%6}", __VA_ARGS__);                  \
  HEDDLE_TMA_FORM(4, true, ".im2col", "%1, %2, %3, %4", ", {%6, %7}", __VA_ARGS__);          \
  HEDDLE_TMA_FORM(5, true, ".im2col", "%1, %2, %3, %4, %5", ", {%6, %7, %8}", __VA_ARGS__)

template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_load(void* shared, const TensorMap* map, const int (&corner)[Rank],
                            Mbarrier* barrier, CacheHint hint, TapOffsets taps) {
  HEDDLE_TMA("cp.async.bulk.tensor", "shared::cluster.global",
             ".mbarrier::complete_tx::bytes.L2::cache_hint [%9],", ", [%10]", ", %11",
             "r"(shared_address(shared)), "r"(shared_address(barrier)),
             "l"(static_cast<u64>(hint)));
}

template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_multicast(void* shared, const TensorMap* map, const int (&corner)[Rank],
                                 Mbarrier* barrier, CacheHint hint, u16 receivers,
                                 TapOffsets taps) {
  HEDDLE_TMA("cp.async.bulk.tensor", "shared::cluster.global",
             ".mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [%9],", ", [%10]",
             ", %11, %12", "r"(shared_address(shared)), "r"(shared_address(barrier)),
             "h"(receivers), "l"(static_cast<u64>(hint)));
}

template <int Rank, bool Im2col>
HEDDLE_DEVICE void tma_prefetch(const TensorMap* map, const int (&corner)[Rank], TapOffsets taps) {
  HEDDLE_TMA("cp.async.bulk.prefetch.tensor", "L2.global", "", "", "");
}
HEDDLE_DEVICE void pause() { asm volatile("nanosleep.u32 0;"); }
HEDDLE_DEVICE void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}
HEDDLE_DEVICE void bulk_prefetch(const void* global, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes) : "memory");
}

#undef HEDDLE_TMA
#undef HEDDLE_TMA_FORM

HEDDLE_DEVICE void async_proxy_fence() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

HEDDLE_DEVICE int cluster_rank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}
template <bool Ordered>
HEDDLE_DEVICE void cluster_arrive() {
  if constexpr (Ordered) {
    asm volatile("barrier.cluster.arrive.release;" ::: "memory");
  } else {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
}
HEDDLE_DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

HEDDLE_DEVICE Vec<u32, 4> load_peer_shared(const void* shared, int rank) {
  Vec<u32, 4> value;
  asm volatile("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(value[0]), "=r"(value[1]), "=r"(value[2]), "=r"(value[3])
               : "r"(detail::peer_address(shared, rank))
               : "memory");
  return value;
}

}  // namespace heddle::nvidia

// The driver in which every wave both loads and multiplies.
#pragma once

#include "heddle/block/copy_loader.hpp"
#include "heddle/block/ring.hpp"
#include "heddle/kernel/gemm_config.hpp"

namespace heddle {

template <class Skeleton>
HEDDLE_DEVICE void drive_in_lockstep(const Skeleton& gemm) {
  using Gemm = typename Skeleton::Gemm;
  constexpr Config config = Skeleton::geometry.config;
  using LoaderA = CopyLoader<typename Skeleton::TileA, typename Skeleton::A, Gemm::threads,
                             config.align.a, config.loader>;
  using LoaderB = CopyLoader<typename Skeleton::TileB, typename Skeleton::B, Gemm::threads,
                             config.align.b, config.loader>;
  // Asynchronous copies should start as early as they can. So should loads on RDNA, where ROCm 6
  // makes every barrier wait for them. CDNA's buffer loads go between the MFMAs. Others come last,
  // so that no read of the current stage waits behind their stores.
  constexpr bool loads_first =
      (LoaderA::asynchronous && LoaderB::asynchronous && !Gemm::asynchronous) ||
      (describe(build_target).vendor == Vendor::amd && wave_size == 32);
  constexpr bool loads_between =
      config.atom == AtomKind::mfma && config.loader == LoaderKind::buffer;

  arch::release_later_kernels();
  arch::wait_for_earlier_kernels();
  const int wave = wave_index();
  typename Skeleton::Route route(gemm.launch.schedule);
  for (Work work; route.next(work);) {
    LockstepRing<typename Skeleton::Stage, config.stages, Gemm> ring(Skeleton::stages());
    LoaderA a(gemm.a, work);
    LoaderB b(gemm.b, work);

    HEDDLE_NO_UNROLL
    for (int ahead = 1; ahead < config.stages; ++ahead) ring.produce(a, b);
    typename Skeleton::Sums sums{};
    HEDDLE_NO_UNROLL
    for (int step = Skeleton::steps(work); step > 0; --step) {
      auto& stage = ring.wait();
      if constexpr (loads_first) {
        ring.produce(a, b);
        gemm.consume(wave, sums, stage);
      } else if constexpr (loads_between) {
        auto& next = ring.acquire();
        Skeleton::consume_in_parts(wave, sums, stage, [&](int part, int parts) HEDDLE_INLINE {
          const int half = parts / 2;
          if (part < greater(half, 1)) a.fill(next.first, part, greater(half, 1));
          if (part >= half) b.fill(next.second, part - half, parts - half);
        });
        ring.commit();
      } else {
        gemm.consume(wave, sums, stage);
        ring.produce(a, b);
      }
      Gemm::wait(sums);
    }
    ring.drain();
    gemm.finish_and_store(wave, sums, work);
    // Only a grouped launch has fewer blocks than work.
    if constexpr (config.grouping != Grouping::m) return;
    arch::block_sync();
  }
}

}  // namespace heddle

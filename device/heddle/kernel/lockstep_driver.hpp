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
  using LoaderA = CopyLoader<typename Skeleton::TileA, dim::M, typename Skeleton::A, Gemm::threads,
                             config.align.a, config.loader>;
  using LoaderB = CopyLoader<typename Skeleton::TileB, dim::N, typename Skeleton::B, Gemm::threads,
                             config.align.b, config.loader>;
  // Asynchronous copies should start as early as they can. Stores from registers come last, so that
  // no read of the current stage waits behind them.
  constexpr bool loads_first =
      LoaderA::asynchronous && LoaderB::asynchronous && !Gemm::asynchronous;

  arch::release_later_kernels();
  arch::wait_for_earlier_kernels();
  const int wave = wave_index();
  typename Skeleton::Route route(gemm.launch.schedule);
  for (Work work; route.next(work);) {
    LockstepRing<typename Skeleton::Stage, config.stages, Gemm> ring(Skeleton::stages());
    LoaderA a(gemm.a, work, arch::thread_index());
    LoaderB b(gemm.b, work, arch::thread_index());
    const auto produce = [&] {
      auto& stage = ring.acquire();
      a.fill(stage.first);
      b.fill(stage.second);
      ring.commit();
    };

    HEDDLE_NO_UNROLL
    for (int ahead = 1; ahead < config.stages; ++ahead) produce();
    typename Skeleton::Sums sums{};
    HEDDLE_NO_UNROLL
    for (int step = Skeleton::steps(work); step > 0; --step) {
      auto& stage = ring.wait();
      if constexpr (loads_first) produce();
      Skeleton::consume(wave, sums, stage);
      if constexpr (!loads_first) produce();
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

// The driver in which every wave both loads and multiplies.
#pragma once

#include "heddle/block/copy_loader.hpp"
#include "heddle/block/ring.hpp"
#include "heddle/kernel/gemm_geometry.hpp"

namespace heddle {

namespace detail {
template <class Skeleton>
HEDDLE_DEVICE auto side_loader([[maybe_unused]] const Skeleton& gemm,
                               [[maybe_unused]] const Work& work) {
  if constexpr (Skeleton::geometry.has_side_tile()) {
    using Loader =
        CopyLoader<typename Skeleton::SideTile, decltype(gemm.a.side), Skeleton::Gemm::threads, 1>;
    return Loader(gemm.a.side, work.stored<Skeleton::geometry.side().in_memory>());
  } else {
    return 0;
  }
}
}  // namespace detail

template <class Skeleton>
HEDDLE_DEVICE void drive_in_lockstep(const Skeleton& gemm) {
  using Gemm = typename Skeleton::Gemm;
  constexpr GemmGeometry geometry = Skeleton::geometry;
  constexpr Config config = geometry.config;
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
      config.atom == AtomKind::mfma && config.loader == LoaderKind::buffer && Skeleton::plain;

  arch::release_later_kernels();
  arch::wait_for_earlier_kernels();
  const int wave = wave_index();
  typename Skeleton::Route route(gemm.launch.schedule);
  for (Work work; route.next(work);) {
    LockstepRing<typename Skeleton::Stage, config.stages, Gemm> ring(Skeleton::stages());
    LoaderA a(gemm.a, work.stored<geometry.a().in_memory>());
    LoaderB b(gemm.b, work.stored<geometry.b().in_memory>());
    [[maybe_unused]] auto side = detail::side_loader(gemm, work);
    const auto produce = [&]() HEDDLE_INLINE {
      if constexpr (Skeleton::geometry.has_side_tile()) side.fill(ring.acquire().third);
      ring.produce(a, b);
    };

    HEDDLE_NO_UNROLL
    for (int ahead = 1; ahead < config.stages; ++ahead) produce();
    typename Skeleton::Sums sums{};
    HEDDLE_NO_UNROLL
    for (int step = 0; step < Skeleton::steps(work); ++step) {
      auto& stage = ring.wait();
      if constexpr (loads_first) {
        produce();
        gemm.consume(wave, sums, stage, work, step);
      } else if constexpr (loads_between) {
        auto& next = ring.acquire();
        Gemm::multiply_in_parts(wave, sums, stage.first, stage.second,
                                [&](int part, int parts) HEDDLE_INLINE {
                                  const int half = parts / 2;
                                  if (part < greater(half, 1))
                                    a.fill(next.first, part, greater(half, 1));
                                  if (part >= half) b.fill(next.second, part - half, parts - half);
                                });
        ring.commit();
      } else {
        gemm.consume(wave, sums, stage, work, step);
        produce();
      }
      if constexpr (Skeleton::lags) Gemm::wait(sums);
    }
    ring.drain();
    gemm.settle(wave, sums, work);
    gemm.finish_and_store(wave, sums, work);
    // Only a grouped launch has fewer blocks than work.
    if constexpr (config.grouping != Grouping::m) return;
    arch::block_sync();
  }
}

}  // namespace heddle

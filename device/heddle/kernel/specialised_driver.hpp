// The warp-specialised driver (Hopper): one thread has the copy engine fill the ring, the other
// waves multiply, and the blocks stay to take tile after tile.
#pragma once

#include "heddle/block/ring.hpp"
#include "heddle/block/tma_loader.hpp"
#include "heddle/kernel/gemm_geometry.hpp"
#include "heddle/kernel/split_reduction.hpp"

namespace heddle {

namespace detail {
template <class Skeleton, class Ring>
HEDDLE_DEVICE void produce_tiles(const Skeleton& gemm, Ring& ring) {
  constexpr GemmGeometry geometry = Skeleton::geometry;
  constexpr Config config = geometry.config;
  constexpr DepthMap of_a = geometry.a().in_memory, of_b = geometry.b().in_memory,
                     of_side = geometry.side().in_memory;
  const Schedule& schedule = gemm.launch.schedule;
  const int stage_bytes = Int<geometry.a().bytes() + geometry.side().bytes()>{} +
                          Skeleton::TileB::bytes / config.tile.n * schedule.tile_columns;
  typename Skeleton::Route route(schedule);
  // The rows of a cluster share tiles of A, and its columns those of B.
  const int height = schedule.cluster_rows.value();
  const u32 column = (1U << height) - 1;
  const auto row = static_cast<u32>(gemm.launch.first_row_ranks);
  const Grid place = route.place();
  const TmaLoader<typename Skeleton::TileA, dim::M, typename Skeleton::A> a(gemm.launch.a, place.n,
                                                                            row << place.m, gemm.a);
  const TmaLoader<typename Skeleton::TileB, dim::N, typename Skeleton::B> b(
      gemm.launch.b, place.m, column << place.n * height, gemm.b);
  const TmaLoader<typename Skeleton::SideTile, dim::M> side(
      geometry.has_side_tile() ? gemm.launch.side : gemm.launch.a, 0, 0);

  Work work;
  if constexpr (config.grouping != Grouping::none) arch::wait_for_earlier_kernels();
  bool working = route.next(work);
  if (working) {
    a.prefetch(work.stored<of_a>());
    b.prefetch(work.stored<of_b>());
    if constexpr (geometry.has_side_tile()) side.prefetch(work.stored<of_side>());
  }
  arch::wait_for_earlier_kernels();
  arch::release_later_kernels();
  for (; working; working = route.next(work)) {
    // A loop for each way of sharing: with branches inside, this thread is too slow for small
    // tiles.
    HEDDLE_UNROLL
    for (int way = 0; way < (Skeleton::geometry.splits_in_cluster() ? 1 : 4); ++way) {
      if (!Skeleton::geometry.splits_in_cluster() && way != int{a.shared()} + 2 * int{b.shared()})
        continue;
      HEDDLE_NO_UNROLL
      for (int k = work.k; k < work.k + work.depth; k += config.tile.k) {
        auto& stage = ring.acquire(stage_bytes);
        a.fill(stage.first, work, of_a(k), ring.full(), (way & 1) != 0);
        b.fill(stage.second, work, of_b(k), ring.full(), (way & 2) != 0);
        if constexpr (geometry.has_side_tile())
          side.fill(stage.third, work, of_side(k), ring.full(), false);
        ring.commit();
      }
    }
  }
  ring.drain();
}

/// Multiplies the steps from `step` to `end`, at least one. Each instruction in this loop costs a
/// narrow tile time, so all choices are made outside it.
template <class Skeleton, class Ring>
HEDDLE_DEVICE void multiply_steps(const Skeleton& gemm, Ring& ring, int wave,
                                  typename Skeleton::Sums& sums, const Work& work, int step,
                                  int end) {
  using Gemm = typename Skeleton::Gemm;
  Gemm::with_width(gemm.launch.schedule.tile_columns, [&](auto width) HEDDLE_INLINE {
    HEDDLE_NO_UNROLL
    do {
      gemm.template consume<decltype(width)::value>(wave, sums, ring.wait(), work, step, step == 0);
      if constexpr (Skeleton::lags) {
        Gemm::template wait<1>(sums);
        if (step > 0) ring.release();
      } else {
        Gemm::end_reads();
        arch::wave_sync();
        ring.release();
      }
    } while (++step < end);
  });
}

template <class Skeleton, class Ring>
HEDDLE_DEVICE void await_sums(const Skeleton& gemm, Ring& ring, int wave,
                              typename Skeleton::Sums& sums, const Work& work) {
  if constexpr (Skeleton::lags) {
    Skeleton::Gemm::wait(sums);
    ring.release();
  }
  gemm.settle(wave, sums, work);
}

template <class Skeleton, class Ring>
HEDDLE_DEVICE auto sum_tile(const Skeleton& gemm, Ring& ring, int wave, const Work& work) {
  typename Skeleton::Sums sums;
  Skeleton::start(sums);
  // TMA takes no empty K, and no split is empty.
  multiply_steps(gemm, ring, wave, sums, work, 0, Skeleton::steps(work));
  await_sums(gemm, ring, wave, sums, work);
  return sums;
}

/// Waves whose rows all lie outside the problem only hand the stages back, which leaves the matrix
/// cores to the others.
template <class Skeleton, class Ring>
HEDDLE_DEVICE bool passes_over(Ring& ring, int wave, const Work& work) {
  const int first_of_team = Skeleton::Gemm::asynchronous ? wave & ~3 : wave;
  if (Skeleton::Sums::first_m(first_of_team, 0) < work.rows && work.columns > 0) return false;
  HEDDLE_NO_UNROLL
  for (int step = Skeleton::steps(work); step > 0; --step) {
    ring.wait();
    arch::wave_sync();
    ring.release();
  }
  return true;
}

template <class Skeleton>
HEDDLE_DEVICE bool take_tile(const Skeleton& gemm, typename Skeleton::Route& route, Work& work) {
  if (!route.next(work)) return false;
  if constexpr (Prefetches<decltype(gemm.epilogue)>) gemm.prefetch_epilogue(work);
  gemm.prefetch_side(work, 0);
  return true;
}

/// A finished tile waits in registers, and leaves a piece at a time during the next one. The
/// warpgroups and blocks take turns, so that their stores do not crowd out the loads.
template <class Skeleton, class Ring>
HEDDLE_DEVICE void consume_overlapped(const Skeleton& gemm, Ring& ring, int wave,
                                      typename Skeleton::Route& route) {
  constexpr int pieces = Skeleton::Writer::pieces;
  const int interval = gemm.launch.store_interval;
  const int first_turn = 1 + (arch::block_index() * 3 + wave / 4 * 8) % 16 * interval / 16;
  typename Skeleton::Values waiting{};
  Work earlier, coming;
  int piece = pieces;
  const auto store_up_to = [&](int end) HEDDLE_INLINE {
    HEDDLE_NO_UNROLL
    while (piece < end) gemm.writer(wave).write(waiting, earlier, piece++);
  };
  for (bool working = take_tile(gemm, route, coming); working;) {
    const Work work = coming;
    if (passes_over<Skeleton>(ring, wave, work)) {
      working = take_tile(gemm, route, coming);
      continue;
    }
    typename Skeleton::Sums sums;
    Skeleton::start(sums);
    const int steps = Skeleton::steps(work);
    int step = 0;
    HEDDLE_NO_UNROLL
    do {
      const int end = piece < pieces ? lesser(first_turn + piece * interval, steps) : steps;
      multiply_steps(gemm, ring, wave, sums, work, step, end);
      step = end;
      store_up_to(step < steps ? piece + 1 : pieces);
    } while (step < steps);
    // The last step is still being multiplied.
    const auto term = gemm.fetch_term(wave, work);
    working = take_tile(gemm, route, coming);
    gemm.rehearse_epilogue(work);
    await_sums(gemm, ring, wave, sums, work);
    waiting = gemm.finish(wave, sums, work, term);
    earlier = work;
    piece = 0;
  }
  store_up_to(pieces);
}

template <class Skeleton, class Ring>
HEDDLE_DEVICE void consume_tiles(const Skeleton& gemm, Ring& ring, int wave) {
  constexpr GemmGeometry geometry = Skeleton::geometry;
  typename Skeleton::Route route(gemm.launch.schedule);
  Work work;
  arch::wait_for_earlier_kernels();
  if constexpr (geometry.splits_in_cluster()) {
    constexpr TileShape tile = geometry.config.tile;
    using Partial = MatrixTile<TypeOf<geometry.sum()>, dim::M, dim::N, tile.m, tile.n,
                               is_row_major<typename Skeleton::C>>;
    take_tile(gemm, route, work);
    reduce_in_cluster<Skeleton::Gemm::threads>(gemm.launch, work, wave,
                                               sum_tile(gemm, ring, wave, work),
                                               shared_storage<Partial>(), gemm.c, gemm.epilogue);
  } else if constexpr (geometry.overlaps_epilogue()) {
    consume_overlapped(gemm, ring, wave, route);
  } else {
    while (take_tile(gemm, route, work)) {
      if (passes_over<Skeleton>(ring, wave, work)) continue;
      gemm.finish_and_store(wave, sum_tile(gemm, ring, wave, work), work);
    }
  }
}
}  // namespace detail

template <class Skeleton>
HEDDLE_DEVICE void drive_specialised(const Skeleton& gemm) {
  constexpr GemmGeometry geometry = Skeleton::geometry;
  constexpr int stages = geometry.config.stages, waves = geometry.config.waves.count();
  constexpr int barriers = geometry.barrier_offset();
  const int blocks = geometry.splits_in_cluster() ? 1 : gemm.launch.schedule.cluster_blocks.value();
  BarrierRing<typename Skeleton::Stage, stages, waves> ring(
      Skeleton::stages(), shared_storage<RingBarriers<stages>>(barriers), blocks);
  const int wave = wave_index();
  if (arch::thread_index() == 0) ring.initialise();
  if (blocks > 1) {
    nvidia::cluster_sync<false>();
  } else {
    arch::block_sync();
  }

  if (wave >= waves) {
    if constexpr (geometry.moves_registers())
      nvidia::shrink_registers<GemmGeometry::loader_registers>();
    if (wave == waves && nvidia::elect_one()) detail::produce_tiles(gemm, ring);
  } else {
    if constexpr (geometry.moves_registers()) nvidia::grow_registers<geometry.registers()>();
    detail::consume_tiles(gemm, ring, wave);
  }
}

}  // namespace heddle

// The one GEMM: the parts that a config and the views' types select, and how a tile is consumed and
// finished. A driver decides which waves do what, and when.
#pragma once

#include "heddle/block/block_gemm.hpp"
#include "heddle/block/tile_writer.hpp"
#include "heddle/block/walk.hpp"
#include "heddle/kernel/gemm_geometry.hpp"
#include "heddle/kernel/gemm_launch.hpp"

namespace heddle {

template <GemmGeometry Geometry, class ViewA, class ViewB, class ViewC, class Epilogue>
struct GemmSkeleton {
  static constexpr GemmGeometry geometry = Geometry;
  using A = ViewA;
  using B = ViewB;
  using C = ViewC;
  using Atom = AtomFor<typename A::Element, Geometry.atom_request()>;
  using Gemm = BlockGemm<Atom, Geometry.config.tile, Geometry.config.waves, Geometry.widths()>;
  using Sums = typename Gemm::Sums;
  using Values = typename Sums::template As<typename C::Element>;
  using TileA = typename Gemm::template TileA<Geometry.format.a_k_major>;
  using TileB = typename Gemm::template TileB<Geometry.format.b_k_major>;
  using Stage = Zip<TileA, TileB>;
  using Writer = TileWriter<Values, C>;
  using Route = Walk<Geometry.config.tile, Geometry.config.grouping>;

  static_assert(sizeof(Stage) == Geometry.stage_bytes());
  static_assert(Geometry.splits_in_cluster() ||
                sizeof(typename Writer::Staging) * Geometry.config.waves.count() ==
                    Geometry.output_bytes());

  const GemmLaunch& launch;
  A a;
  B b;
  C c;
  Epilogue epilogue;

  HEDDLE_DEVICE static Stage* stages() { return &shared_storage<Stage>(); }
  HEDDLE_DEVICE static int steps(const Work& work) {
    return static_cast<int>(
        ceil_div(static_cast<u32>(work.depth), static_cast<u32>(Geometry.config.tile.k)));
  }

  HEDDLE_DEVICE void consume(int wave, Sums& sums, Stage& stage, bool fresh = false) const {
    Gemm::multiply(wave, sums, stage.first, stage.second, fresh, launch.schedule.tile_columns);
  }
  template <class Between>
  HEDDLE_DEVICE static void consume_in_parts(int wave, Sums& sums, Stage& stage, Between between) {
    Gemm::multiply_in_parts(wave, sums, stage.first, stage.second, between);
  }

  /// Applies the epilogue. Past an edge it is given the nearest position inside.
  HEDDLE_DEVICE Values finish(int wave, const Sums& sums, const Work& work) const {
    Position last = work.corner;
    last.m += work.rows - 1;
    last.n += work.columns - 1;
    return sums.template map<typename C::Element>(wave, [&](float sum, int m, int n) {
      Position at = last;
      at.m = lesser(work.corner.m + m, last.m);
      at.n = lesser(work.corner.n + n, last.n);
      return epilogue(sum, at);
    });
  }

  HEDDLE_DEVICE Writer writer(int wave) const {
    constexpr int offset = Geometry.output_offset();
    return Writer(c, launch.output_aligned,
                  (&shared_storage<typename Writer::Staging>(offset))[wave], wave);
  }

  HEDDLE_DEVICE void finish_and_store(int wave, const Sums& sums, const Work& work) const {
    const Values values = finish(wave, sums, work);
    HEDDLE_NO_UNROLL
    for (int piece = 0; piece < Writer::pieces; ++piece) writer(wave).write(values, work, piece);
  }
};

}  // namespace heddle

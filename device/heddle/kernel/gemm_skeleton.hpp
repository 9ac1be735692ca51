// The one GEMM: the parts that a config and the views' types select, and how a tile is consumed and
// finished. A driver decides which waves do what, and when.
#pragma once

#include "heddle/block/block_gemm.hpp"
#include "heddle/block/tile_writer.hpp"
#include "heddle/block/walk.hpp"
#include "heddle/kernel/gemm_geometry.hpp"
#include "heddle/kernel/gemm_launch.hpp"
#include "heddle/thread/epilogue.hpp"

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
  static_assert(Writer::pieces == Geometry.pieces());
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

  template <int Width = Geometry.config.tile.n>
  HEDDLE_DEVICE static void consume(int wave, Sums& sums, Stage& stage, bool fresh = false) {
    Gemm::template multiply<Width>(wave, sums, stage.first, stage.second, fresh);
  }
  template <class Between>
  HEDDLE_DEVICE static void consume_in_parts(int wave, Sums& sums, Stage& stage, Between between) {
    Gemm::multiply_in_parts(wave, sums, stage.first, stage.second, between);
  }

  /// Asks for what the epilogue will read, at one place in each cache line if it lies as c does.
  HEDDLE_DEVICE void prefetch_epilogue(const Work& work) const {
    constexpr bool row_major = is_row_major<C>;
    constexpr TileShape tile = Geometry.config.tile;
    constexpr int line = 128 / sizeof(typename C::Element),
                  across = ceil_div(row_major ? tile.n : tile.m, line);
    HEDDLE_UNROLL
    for (int first = 0; first < across * (row_major ? tile.m : tile.n); first += Gemm::threads) {
      const int place = first + arch::thread_index(), x = place % across * line, y = place / across;
      const int m = row_major ? y : x, n = row_major ? x : y;
      Position at = work.corner;
      at.m += m;
      at.n += n;
      if (m < work.rows && n < work.columns) epilogue.prefetch(at);
    }
  }

  /// Tries the epilogue along the first row, which brings a bias into L1. The compiler places some
  /// of the real reads just before their use.
  HEDDLE_DEVICE void rehearse_epilogue(const Work& work) const {
    Position at = work.corner;
    at.n += lesser(lane_index() * 8, work.columns - 1);
    constexpr u32 rare = 0x7fc5a5a5;
    if (bit_cast<u32, float>(epilogue(0.0F, at)) == rare) nvidia::pause();  // keeps the reads
  }

  /// An i32 output takes the sums as they are.
  HEDDLE_DEVICE Values finish(int wave, const Sums& sums, const Work& work) const {
    if constexpr (Same<typename C::Element, i32>) {
      return sums;
    } else {
      return apply_epilogue(wave, sums, work);
    }
  }

  /// Past an edge, the epilogue is given the nearest position inside.
  HEDDLE_DEVICE Values apply_epilogue(int wave, const Sums& sums, const Work& work) const {
    // Counted from the lane's first column, the others are constants and take no registers.
    const int first =
        Sums::first_n(wave, 0) + place_of<dim::N, typename Sums::Lanes>(lane_index(), 0);
    const int room = work.columns - first;
    return sums.template map<typename C::Element>(wave, [&](float sum, int m, int n) {
      Position at = work.corner;
      at.m += lesser(m, work.rows - 1);
      at.n += first + lesser(n - first, room - 1);
      if constexpr (Geometry.specialised()) {
        return epilogue(sum, EdgePosition{at, work.corner.n + n, n - first < room});
      } else {
        return epilogue(sum, at);
      }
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

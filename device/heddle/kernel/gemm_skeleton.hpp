// The one GEMM: the parts that a config and the views' types select, and how a tile is consumed and
// finished. A driver decides which waves do what, and when.
#pragma once

#include "heddle/block/coded_tiles.hpp"
#include "heddle/block/promoting_gemm.hpp"
#include "heddle/block/tile_writer.hpp"
#include "heddle/block/walk.hpp"
#include "heddle/kernel/gemm_corrections.hpp"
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
  using Atom = AtomFor<TypeOf<Geometry.multiplied_a()>, Geometry.atom_request()>;
  using Gemm = BlockGemm<Atom, Geometry.config.tile, Geometry.config.waves, Geometry.widths()>;
  using Sums = typename Gemm::Sums;
  using Values = typename Sums::template As<typename C::Element>;
  using TileA = MatrixTile<TypeOf<Geometry.a().tiled>, dim::M, dim::K, Geometry.config.tile.m,
                           Geometry.a().depth, Geometry.format.a_k_major>;
  using TileB = MatrixTile<TypeOf<Geometry.multiplied()>, dim::N, dim::K, Geometry.config.tile.n,
                           Geometry.b().depth, Geometry.format.b_k_major>;
  using SideTile =
      PlainTile<i32, dim::M, dim::K, Geometry.config.tile.m, greater(Geometry.side().depth, 1)>;
  using Stage = Zip<TileA, TileB, Choose<Geometry.has_side_tile(), SideTile, void>>;
  using Writer = TileWriter<Values, C, Geometry.store_length()>;
  using Route = Walk<Geometry.config.tile, Geometry.config.grouping>;

  static constexpr bool plain = Geometry.plain();
  /// Whether `consume` returns while its stage is still being read.
  static constexpr bool lags = Gemm::asynchronous && plain;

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

  HEDDLE_DEVICE static void start(Sums& sums) {
    if constexpr (Geometry.promotes()) {
      sums = {};
    } else {
      Gemm::start(sums);
    }
  }

  /// Multiplies the work's tile number `step`. If `fresh`, the sums come straight from `start`.
  template <int Width = Geometry.config.tile.n>
  HEDDLE_DEVICE void consume(int wave, Sums& sums, Stage& stage, [[maybe_unused]] const Work& work,
                             [[maybe_unused]] int step, [[maybe_unused]] bool fresh = false) const {
    constexpr Config config = Geometry.config;
    if constexpr (Geometry.promotes()) {
      prefetch_side(work, step * config.tile.k + 8 * scale_depth);  // a sector ahead
      using Promoting =
          PromotingGemm<Atom, config.tile, config.waves, Geometry.widths(), Geometry.in_terms()>;
      Promoting::template multiply<Width>(
          wave, sums, stage.first, stage.second, [&](int m, int n, int k) HEDDLE_INLINE {
            return block_scale(wave, work, m, n, step * Geometry.config.tile.k + k);
          });
    } else if constexpr (plain) {
      Gemm::template multiply<Width>(wave, sums, stage.first, stage.second, fresh);
    } else if constexpr (Geometry.has_side_tile()) {
      using Decoded = Choose<Geometry.is(Coding::sparse), SparseTile<TileA, SideTile>,
                             ScaledTile<TileA, SideTile>>;
      const Decoded decoded{stage.first, stage.third};
      Gemm::template multiply<Width>(wave, sums, decoded, stage.second, fresh);
    } else {
      const WidenedTile<TileA> decoded{stage.first};
      Gemm::template multiply<Width>(wave, sums, decoded, stage.second, fresh);
    }
  }

  /// Each thread asks for one row's element of a's side, at a depth that the work has yet to reach.
  HEDDLE_DEVICE void prefetch_side([[maybe_unused]] const Work& work,
                                   [[maybe_unused]] int k) const {
    if constexpr (Geometry.specialised() &&
                  (Geometry.is(Coding::block_scales) || Geometry.is(Coding::zero_points))) {
      const int block = lesser(work.k + k, launch.schedule.k - 1) / scale_depth;
      const auto place = place_for<dim::M, A::block>(a.side, work, arch::thread_index(), block);
      nvidia::prefetch_line(a.side.address(a.side.descriptor().offset(place)));
    }
  }

  /// A wave's columns share one block, and saying so lets them share one read.
  HEDDLE_DEVICE float block_scale([[maybe_unused]] int wave, [[maybe_unused]] const Work& work,
                                  [[maybe_unused]] int m, [[maybe_unused]] int n,
                                  [[maybe_unused]] int k) const {
    if constexpr (Geometry.is(Coding::block_scales)) {
      const auto block =
          static_cast<int>(static_cast<u32>(work.k + lesser(k, work.depth - 1)) / scale_depth);
      return element_for<dim::M, A::block>(a.side, work, m, block) *
             element_for<dim::N, B::block>(b.side, work, B::block > 1 ? Sums::first_n(wave, 0) : n,
                                           block);
    } else {
      return 1;
    }
  }

  /// Follows the last `consume` of a work, and its wait.
  HEDDLE_DEVICE void settle([[maybe_unused]] int wave, [[maybe_unused]] Sums& sums,
                            [[maybe_unused]] const Work& work) const {
    if constexpr (Geometry.is(Coding::zero_points)) {
      if (work.split == 0)
        subtract_zero_points(wave, sums, a.side, b.side, work, launch.schedule.k);
    } else if constexpr (Geometry.is(Coding::terms)) {
      leave_terms(wave, sums, a.side, b.side, work);
    } else if constexpr (Geometry.in_terms()) {
      leave_terms(wave, sums, a, b, work);
    }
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

  /// Starts to load the epilogue's `Staged` term. With none, it gives zero.
  HEDDLE_DEVICE auto fetch_term([[maybe_unused]] int wave,
                                [[maybe_unused]] const Work& work) const {
    if constexpr (requires { epilogue.staged().staged; }) {
      return writer(wave).fetch(epilogue.staged(), work);
    } else {
      return 0;
    }
  }

  /// Tries the epilogue along the first row, which brings a bias into L1. The compiler places some
  /// of the real reads just before their use.
  HEDDLE_DEVICE void rehearse_epilogue(const Work& work) const {
    StagedPosition<typename C::Element> at{work.corner, {}};
    at.n += lesser(lane_index() * 8, work.columns - 1);
    constexpr u32 rare = 0x7fc5a5a5;
    if (bit_cast<u32, float>(epilogue(0.0F, at)) == rare) nvidia::pause();  // keeps the reads
  }

  /// An i32 output takes the sums as they are. Past an edge, the epilogue is given the nearest
  /// position inside.
  template <class Fetched, class... Term>
  HEDDLE_DEVICE Values finish(int wave, const Sums& sums, const Work& work,
                              [[maybe_unused]] const Fetched& fetched, const Term&... term) const {
    if constexpr (Same<typename C::Element, i32>) {
      return sums;
    } else if constexpr (!Same<Fetched, int>) {
      return finish(wave, sums, work, 0, writer(wave).deal(fetched));
    } else {
      // Counted from the lane's first column, the others are constants and take no registers.
      const int first =
          Sums::first_n(wave, 0) + place_of<dim::N, typename Sums::Lanes>(lane_index(), 0);
      const int room = work.columns - first;
      return sums.template map<typename C::Element>(
          wave,
          [&](auto sum, int m, int n, auto... element) {
            Position at = work.corner;
            at.m += lesser(m, work.rows - 1);
            at.n += first + lesser(n - first, room - 1);
            if constexpr (sizeof...(element) > 0) {
              return apply_step(epilogue, sum, StagedPosition<typename C::Element>{at, element...});
            } else if constexpr (Geometry.specialised()) {
              return apply_step(epilogue, sum,
                                EdgePosition{at, work.corner.n + n, n - first < room});
            } else {
              return apply_step(epilogue, sum, at);
            }
          },
          term...);
    }
  }

  HEDDLE_DEVICE Writer writer(int wave) const {
    constexpr int offset = Geometry.output_offset();
    return Writer(c, launch.output_aligned,
                  (&shared_storage<typename Writer::Staging>(offset))[wave], wave);
  }

  HEDDLE_DEVICE void finish_and_store(int wave, const Sums& sums, const Work& work) const {
    writer(wave).write(finish(wave, sums, work, fetch_term(wave, work)), work);
  }
};

}  // namespace heddle

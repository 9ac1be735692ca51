// Tiles of one tensor that arrive in shared memory ahead of their use, by each target's best means.
#pragma once

#include "heddle/block/copy_loader.hpp"
#include "heddle/block/ring.hpp"
#include "heddle/block/tma_loader.hpp"

namespace heddle {

/// Where a tile starts in a batch of matrices. `column` counts along the contiguous dimension.
struct TileCorner {
  int batch = 0;
  int row = 0;
  int column = 0;
};

/// A kernel's argument, made from a `TiledView` (op/tiled_view.hpp).
template <class TileType>
struct TileSource {
  template <class... Values>
  HEDDLE_FUNCTION static constexpr auto index(Values... values) {
    return at<dim::Batch, typename TileType::Down, typename TileType::Across>(values...);
  }
  using Layout = decltype(strided(index(0, 0, 0), index(i64{}, i64{}, 1_c)));
  TmaOperand tma;
  View<const typename TileType::Element, Global, Layout> view;
};

namespace detail {
struct NoBarriers {};
}  // namespace detail

template <class TileType, int Stages>
struct QueueStorage : Choose<describe(build_target).tma, RingBarriers<Stages>, detail::NoBarriers> {
  TileType tiles[Stages];
};

/// For a block of `Waves` waves. Each call of `route()` gives the corner of the next tile, and a
/// batch past the last means none. Zeros stand for what lies outside the view. All threads of the
/// block make each call, and wait for every tile of the route.
template <i64 Waves, class TileType, int Stages, class Route>
class TileQueue {
  static constexpr bool by_tma = describe(build_target).tma;
  static constexpr bool k_major = Same<typename TileType::Across, dim::K>;
  using Row = Choose<k_major, typename TileType::Down, typename TileType::Across>;
  using Source = TileSource<TileType>;
  using V = decltype(Source::view);

 public:
  /// TMA is driven by wave `driver % Waves`. Queues that are busy together do best with their own.
  HEDDLE_DEVICE TileQueue(Int<Waves>, int driver, const TileSource<TileType>& source,
                          QueueStorage<TileType, Stages>& storage, Route route)
      : source_(source),
        storage_(storage),
        engine_(source.tma, 0, 0),
        route_(route),
        drives_(wave_index() == static_cast<int>(static_cast<u32>(driver) % Waves)) {
    if constexpr (by_tma) {
      if (arch::thread_index() == 0) storage.initialise(Waves);
      arch::block_sync();
    }
    // With one stage to spare, the driver need not wait for the slower waves.
    HEDDLE_UNROLL
    for (int i = 0; i < greater(Stages - int{by_tma}, 1); ++i) request();
  }

  HEDDLE_DEVICE TileType& wait() {
    if constexpr (by_tma) {
      nvidia::mbarrier_wait(&storage_.full[used_.index], used_.parity);
    } else {
      if constexpr (describe(build_target).async_copy) nvidia::copy_async_wait<0>();
      arch::block_sync();
    }
    return storage_.tiles[used_.index];
  }

  /// Ends the use of the tile that `wait` gave, whose multiplies have been waited for. Naming the
  /// BlockGemm that alone read it may spare a fence.
  template <class Reader = void>
  HEDDLE_DEVICE void release() {
    if constexpr (by_tma) {
      if constexpr (!requires { requires Reader::asynchronous; }) nvidia::async_proxy_fence();
      arch::wave_sync();
      if (lane_index() == 0) nvidia::mbarrier_arrive(&storage_.empty[used_.index]);
    } else {
      arch::block_sync();
    }
    used_.advance();
    request();
  }

 private:
  HEDDLE_DEVICE void request() {
    if (by_tma && !drives_) return;
    const TileCorner corner = route_();
    const V& view = source_.view;
    if (corner.batch >= view.template length<dim::Batch>()) return;
    const int first = k_major ? corner.row : corner.column,
              k = k_major ? corner.column : corner.row;
    const int rows = view.template length<Row>() - first;
    const Work work{.corner = {.m = first, .n = first, .batch = corner.batch},
                    .k = k,
                    .rows = rows,
                    .columns = rows,
                    .depth = view.template length<dim::K>() - k};
    TileType& tile = storage_.tiles[filled_.index];
    if constexpr (by_tma) {
      if (nvidia::elect_one()) {
        nvidia::Mbarrier* full = &storage_.full[filled_.index];
        nvidia::mbarrier_wait(&storage_.empty[filled_.index], filled_.parity ^ 1);
        nvidia::mbarrier_arrive_expecting(full, TileType::bytes);
        engine_.fill(tile, work, k, full, false);
      }
      arch::wave_sync();
    } else {
      CopyLoader<TileType, V, Waves * wave_size>(view, work).fill(tile);
      if constexpr (describe(build_target).async_copy) nvidia::copy_async_commit();
    }
    filled_.advance();
  }

  const Source& source_;
  QueueStorage<TileType, Stages>& storage_;
  TmaLoader<TileType, Row> engine_;
  Route route_;
  bool drives_;
  RingPlace<Stages> used_;
  RingPlace<Stages> filled_;
};

}  // namespace heddle

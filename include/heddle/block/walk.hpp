// One block's way through a schedule.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/block/schedule.hpp"

namespace heddle {

/// Cluster c of C takes the units c, c + C, ...: one each if the grid is as large as the schedule.
template <TileShape Shape, Grouping Groups>
class Walk {
 public:
  HEDDLE_DEVICE explicit Walk(const Schedule& schedule)
      : schedule_(schedule),
        unit_(schedule.cluster_blocks.quotient(
            static_cast<int>(chiplet_order(static_cast<u32>(arch::block_index()))))) {}

  /// This block's place in its cluster.
  HEDDLE_DEVICE Grid place() const {
    if constexpr (!describe(build_target).tma) return {0, 0};
    const int rank = schedule_.cluster_blocks.remainder(arch::block_index());
    return {schedule_.cluster_rows.remainder(rank), schedule_.cluster_rows.quotient(rank)};
  }

  HEDDLE_DEVICE bool next(Work& work) {
    if constexpr (Groups == Grouping::m) {
      if (!next_of_ragged_rows(work)) return false;
    } else {
      if (unit_ >= static_cast<u32>(schedule_.units)) return false;
      next_of_grid(work);
    }
    unit_ += static_cast<u32>(schedule_.clusters);
    return true;
  }

 private:
  /// Blocks go to the chiplets in turn; this gives each chiplet a run of neighbouring tiles.
  HEDDLE_DEVICE static u32 chiplet_order(u32 block) {
    constexpr u32 chiplets = describe(build_target).chiplets, run = 32, round = chiplets * run;
    if (chiplets == 1 || block >= static_cast<u32>(arch::block_count()) / round * round)
      return block;
    return block / round * round + block % chiplets * run + block % round / chiplets;
  }

  HEDDLE_DEVICE void set_tile(Work& work, int down, int across, int first_row, int end_row) const {
    work.corner.m = first_row + (down * schedule_.cluster_rows.value() + place().m) * Shape.m;
    work.corner.n = (across * schedule_.cluster_columns + place().n) * schedule_.tile_columns;
    work.rows = lesser(end_row - work.corner.m, int{Shape.m});
    work.columns = lesser(schedule_.n - work.corner.n, schedule_.tile_columns);
  }

  HEDDLE_DEVICE void next_of_grid(Work& work) {
    const Schedule& s = schedule_;
    const int runs = s.run.quotient(static_cast<int>(unit_));
    const int tile =
        s.splits.quotient(runs) * s.run.value() + s.run.remainder(static_cast<int>(unit_));
    const int batch = s.per_batch.quotient(tile);
    const int strip = s.per_strip.quotient(s.per_batch.remainder(tile));
    const int in_strip = s.per_strip.remainder(s.per_batch.remainder(tile));
    const Divisor rows = strip < s.whole_strips ? s.strip_rows : s.last_strip_rows;
    work.corner = s.batches.position(batch);
    set_tile(work, strip * s.strip_rows.value() + rows.remainder(in_strip), rows.quotient(in_strip),
             0, s.m);
    if constexpr (Groups == Grouping::k) {
      for (; group_ < batch; ++group_) first_ += group_size(s.k);
      work.k = first_;
      work.depth = group_size(s.k);
    } else {
      work.split = s.splits.remainder(runs);
      work.k = (work.split * s.steps_per_split + lesser(work.split, s.longer_splits)) * Shape.k;
      work.depth =
          lesser((s.steps_per_split + int{work.split < s.longer_splits}) * Shape.k, s.k - work.k);
    }
  }

  // Here `unit_` counts from the start of the current group.
  HEDDLE_DEVICE bool next_of_ragged_rows(Work& work) {
    for (; group_ < schedule_.groups; ++group_) {
      const int size = group_size(schedule_.m);
      const Divisor rows = schedule_.cluster_rows;
      const auto down =
          static_cast<u32>(rows.quotient(ceil_div(size, int{Shape.m}) + rows.value() - 1));
      const u32 units = down * static_cast<u32>(schedule_.tiles_across);
      if (unit_ < units) {
        work.corner = {.batch = group_};
        set_tile(work, static_cast<int>(unit_ % down), static_cast<int>(unit_ / down), first_,
                 first_ + size);
        work.depth = schedule_.k;
        return true;
      }
      unit_ -= units;
      first_ += size;
    }
    return false;
  }

  /// Sizes that are negative or too large are cut, so that they never lead outside the tensors.
  HEDDLE_DEVICE int group_size(int total) const {
    return lesser(greater(Global::load<Vec<int, 1>>(schedule_.group_sizes + group_)[0], 0),
                  total - first_);
  }

  const Schedule& schedule_;
  u32 unit_;
  int group_ = 0;
  int first_ = 0;  ///< the sum of the sizes of the groups before `group_`
};

}  // namespace heddle

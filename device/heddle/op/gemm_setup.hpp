// The launches of a GEMM, as plain functions of its geometry and extents. The device op and the
// runtime both use them.
#pragma once

#include "heddle/arch/launch_shape.hpp"
#include "heddle/kernel/gemm_geometry.hpp"
#include "heddle/kernel/gemm_launch.hpp"
#include "heddle/kernel/repack_arguments.hpp"
#include "heddle/op/operand_access.hpp"

namespace heddle {

/// The limit on each extent of one launch, on its batch and on its tiles. Indices are 32-bit, and
/// this leaves room for the last tile.
inline constexpr i64 max_extent = (i64{1} << 31) - 65536;

/// How many clusters run at once. Each lies within one group of processors. An H100's 132 form
/// groups of these sizes, and the rest serve only single blocks and pairs.
inline int cluster_room(int processors, int cluster_blocks, int blocks_per_processor) {
  if (cluster_blocks <= 2) return greater(processors * blocks_per_processor / cluster_blocks, 1);
  constexpr int groups[] = {18, 18, 16, 16, 16, 16, 16, 8};
  int clusters = 0;
  for (const int group : groups) clusters += group * blocks_per_processor / cluster_blocks;
  return greater(clusters * processors / 132, 1);
}

struct GemmExtents {
  i64 m = 0;
  i64 n = 0;
  i64 k = 0;
  i64 batch[3] = {1, 1, 1};  ///< the groups, if there are any, are the first

  i64 matrices() const { return batch[0] * batch[1] * batch[2]; }
  Batches batches() const {
    return {Divisor(static_cast<int>(batch[0])), Divisor(static_cast<int>(batch[1]))};
  }
};

struct StridedOperands {
  StridedOperand a;
  StridedOperand b;
  StridedOperand side{};  ///< a's, with M as its first dimension, if it is part of a stage
};

struct GemmSetup {
  GemmGeometry geometry;
  GemmExtents extents;

  i64 steps() const { return ceil_div(extents.k, geometry.config.tile.k); }
  /// No split is empty.
  int splits() const {
    return static_cast<int>(lesser<i64>(geometry.config.split, greater<i64>(steps(), 1)));
  }
  i64 clusters_down() const {
    return ceil_div(extents.m, geometry.config.tile.m * geometry.config.cluster.m);
  }
  i64 clusters_across() const {
    return ceil_div(extents.n, geometry.columns() * geometry.config.cluster.n);
  }
  /// For groups along M, at most.
  i64 units() const {
    if (geometry.config.grouping == Grouping::m)
      return (clusters_down() + extents.batch[0]) * clusters_across();
    return clusters_down() * clusters_across() * extents.matrices() * splits();
  }

  Schedule schedule(int blocks) const {
    const Config& config = geometry.config;
    const auto narrow = [](i64 value) { return static_cast<int>(value); };
    const i64 strip =
        lesser<i64>(clusters_down(), greater(2048 / (config.tile.m * config.cluster.m), 1));
    const int per_batch = narrow(clusters_down() * clusters_across());
    return {.m = narrow(extents.m),
            .n = narrow(extents.n),
            .k = narrow(extents.k),
            .units = narrow(units()),
            .tile_columns = geometry.columns(),
            .cluster_blocks = Divisor(config.cluster.count()),
            .cluster_rows = Divisor(config.cluster.m),
            .cluster_columns = config.cluster.n,
            .clusters = blocks / config.cluster.count(),
            .run = Divisor(geometry.splits_in_cluster() ? 1 : per_batch),
            .splits = Divisor(splits()),
            .steps_per_split = narrow(steps() / splits()),
            .longer_splits = narrow(steps() % splits()),
            .per_batch = Divisor(per_batch),
            .per_strip = Divisor(narrow(strip * clusters_across())),
            .strip_rows = Divisor(narrow(strip)),
            .last_strip_rows = Divisor(narrow(clusters_down() % strip)),
            .whole_strips = narrow(clusters_down() / strip),
            .tiles_across = narrow(clusters_across()),
            .batches = extents.batches(),
            .groups = narrow(extents.batch[0])};
  }

  LaunchShape shape(int processors) const {
    const Config& config = geometry.config;
    const int cluster = config.cluster.count();
    const bool persistent =
        (geometry.specialised() && !geometry.splits_in_cluster()) || config.grouping == Grouping::m;
    const int resident = cluster_room(processors, cluster, config.blocks_per_processor);
    const LaunchShape result{
        .blocks = static_cast<int>(persistent ? lesser<i64>(units(), resident) : units()) * cluster,
        .threads = geometry.threads(),
        .shared_bytes = geometry.shared_bytes(),
        .cluster = geometry.splits_in_cluster() ? splits() : cluster,
        .starts_early = true};
    return geometry.specialised() ? result : spread_evenly(result, geometry.target, processors);
  }

  /// Everything but the tensor maps.
  GemmLaunch launch(const StridedOperands& operands, bool output_aligned, int processors) const {
    const auto& [a, b, side] = operands;
    // About what memory delivers between the end of one kernel and the start of the next.
    constexpr i64 prefetched_bytes = 4'000'000;
    const Config& config = geometry.config;
    const int blocks = greater(shape(processors).blocks, 1);
    const OperandTile of_a = geometry.a(), of_b = geometry.b();
    const i64 step_bytes = of_a.bytes() + of_b.bytes() / config.tile.n * geometry.columns();
    const auto depth = static_cast<int>(
        lesser<i64>(prefetched_bytes * config.tile.k / (blocks * step_bytes), 16 * config.tile.k));
    // The larger operand need not stay in L2 if one cluster reads it, or a few at the same time.
    const i64 readers = units() * config.cluster.count() <= blocks ? 4 : 1;
    const bool grouped = config.grouping == Grouping::m;
    const i64 rows = grouped ? extents.m / greater<i64>(extents.batch[0], 1) : extents.m;
    return {.a = for_tma(a, map_of_a(a), of_a.in_memory(depth),
                         !grouped && rows > extents.n && clusters_across() <= readers),
            .b = for_tma(b, map_of_b(b), of_b.in_memory(depth),
                         rows < extents.n && rows <= readers * config.tile.m * config.cluster.m),
            .schedule = schedule(blocks),
            .first_row_ranks = ((1 << config.cluster.count()) - 1) / ((1 << config.cluster.m) - 1),
            .store_interval = static_cast<int>(
                lesser<i64>(greater<i64>(steps() / splits() / geometry.pieces(), 1), 16)),
            .output_aligned = output_aligned,
            .side = for_tma(side, {}, geometry.side().in_memory(depth), false)};
  }

  TensorMapSpec map_of_a(const StridedOperand& a) const {
    return map_of(a, geometry.a(), geometry.config.tile.m, geometry.config.cluster.n);
  }
  TensorMapSpec map_of_b(const StridedOperand& b) const {
    return map_of(b, geometry.b(), geometry.columns(), geometry.config.cluster.m);
  }
  TensorMapSpec map_of_side(const StridedOperand& side) const {
    return side.map_spec(4 * geometry.config.tile.m, geometry.side().depth, false);
  }

  /// Why the config's loader cannot read these operands, or null.
  const char* why_unreadable(const StridedOperands& operands) const {
    const auto& [a, b, side] = operands;
    const Config& config = geometry.config;
    if (geometry.specialised()) {
      if (geometry.multiplied() == Number::u4 && extents.k % 2 != 0)
        return "TMA needs whole bytes of u4";
      if (a.suits_tma() && b.suits_tma() &&
          !(suits_map(a, map_of_a(a), geometry.a().depth) &&
            suits_map(b, map_of_b(b), geometry.b().depth)))
        return "TMA cannot follow this window: set .loader to copy";
      if (a.suits_tma() && b.suits_tma() && (!geometry.has_side_tile() || side.suits_tma()))
        return nullptr;
      return "TMA needs K above zero, and pointers and ascending strides in multiples of 16 bytes: "
             "set .align to what the operands have";
    }
    if (a.vector_length() < config.align.a || b.vector_length() < config.align.b) {
      return "the config's .align does not divide an operand's pointer, strides and contiguous "
             "extent";
    }
    if (config.loader == LoaderKind::buffer &&
        !(a.suits_buffer(geometry.format.a_k_major ? config.tile.m : geometry.a().depth) &&
          b.suits_buffer(geometry.format.b_k_major ? config.tile.n : geometry.b().depth))) {
      return "a buffer load needs ascending strides and tiles within 2 GiB: set .loader to copy";
    }
    return nullptr;
  }

 private:
  static TensorMapSpec map_of(const StridedOperand& operand, const OperandTile& tile, int rows,
                              int sharers) {
    TensorMapSpec spec =
        operand.map_spec(slab_span(operand.bytes_in(tile.k_major ? tile.depth : rows)),
                         (tile.k_major ? rows : tile.depth) / sharers, true);
    spec.rounds_to_tf32 = tile.tiled == Number::tf32;
    return operand.windowed() ? through_window(spec, operand) : spec;
  }
};

/// The partial sums of a split in the workspace, in lines along the output's contiguous dimension.
struct Partials {
  GemmExtents extents;
  int splits = 1;
  bool row_major = true;
  Number sum = Number::f32;

  int per_vector() const { return per_16_bytes(sum); }
  i64 line_length() const { return row_major ? extents.n : extents.m; }
  i64 lines() const { return row_major ? extents.m : extents.n; }
  i64 line_stride() const { return round_up(line_length(), per_vector()); }
  i64 matrix_stride() const { return lines() * line_stride(); }
  i64 split_stride() const { return extents.matrices() * matrix_stride(); }
  i64 bytes() const { return splits * split_stride() * bytes_of(sum); }
  bool countable() const { return split_stride() / per_vector() <= max_extent; }

  /// Lanes form teams until the grid is wide enough to hide the latency of many splits.
  TeamLaunch launch(const void* partials, bool output_aligned) const {
    TeamLaunch result = in_patches(1, per_vector());
    while (result.team_bits < 4 && splits > 8 << result.team_bits) ++result.team_bits;
    result.spacing_bits = 5 - result.team_bits;
    result.output_aligned = output_aligned;
    result.partials = partials;
    return result;
  }
  TeamLaunch in_patches(int patch_lines, int patch_length) const {
    const i64 across = ceil_div(line_length(), patch_length), down = ceil_div(lines(), patch_lines);
    return {.patches = static_cast<int>(extents.matrices() * down * across),
            .line_length = static_cast<int>(line_length()),
            .lines = static_cast<int>(lines()),
            .across = Divisor(static_cast<int>(across)),
            .down = Divisor(static_cast<int>(down)),
            .batches = extents.batches(),
            .splits = splits};
  }
};

/// The sum of a row of u4 has 28 bits.
inline constexpr i64 longest_summed_row = i64{1} << 23;

inline LaunchShape shape_of_row_sums(i64 lines, Target target) {
  return {
      .blocks = static_cast<int>(ceil_div(lines, RowSumJob::threads / describe(target).wave_size)),
      .threads = RowSumJob::threads,
      .starts_early = true};
}

inline LaunchShape shape_of(const TeamLaunch& launch) {
  return {.blocks = ceil_div(launch.patches, TeamLaunch::threads >> launch.team_bits),
          .threads = TeamLaunch::threads,
          .starts_early = true};
}

}  // namespace heddle

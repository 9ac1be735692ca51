// Why a config cannot run on a target. The kernel's static_assert and the planner both ask here.
#pragma once

#include "heddle/kernel/gemm_geometry.hpp"

// clang-format off
#define HEDDLE_CONFIG_FLAWS(FLAW)                                                                  \
  FLAW(not_positive, "the tile, waves, cluster, split and blocks per processor must be positive")  \
  FLAW(no_such_atom, "the target has no such atom for this number type")                           \
  FLAW(no_such_loader, "the target has no such loader")                                            \
  FLAW(needs_strides, "this loader needs operands with strides, one of them a static 1")           \
  FLAW(needs_copy, "the target lacks this number type, and TMA cannot convert it")                 \
  FLAW(format_depth, "the tile's depth must hold whole groups, or whole runs of 32 of f32, u4 or 2:4") \
  FLAW(scale_blocks, "each wave's columns, and each 128 of a tile's depth, must lie in one block of scales") \
  FLAW(alignment, "an alignment is a power of two of at most 16 bytes, and exactly that for TMA")  \
  FLAW(partial_atoms, "the tile must be a whole number of atoms for each wave")                    \
  FLAW(warpgroups, "wgmma needs waves along M in fours, each 8 or a multiple of 16 columns wide")  \
  FLAW(narrow_slabs, "wgmma needs each operand's contiguous side in whole slabs of 32 bytes or more") \
  FLAW(columns, "columns needs wgmma, TMA and b contiguous along K, and is tile.n less 0, 16, 32 or 48") \
  FLAW(box, "a TMA box has at most 256 rows, and a multiple of 8 for each block of the cluster")   \
  FLAW(cluster, "clusters need the TMA loader, hold at most 8 blocks, and share loads or split K") \
  FLAW(groups, "groups cannot be split along K, and groups along K take no TMA and no coded operand")             \
  FLAW(stages, "the ring needs two stages or more")                                                \
  FLAW(threads, "the block would have more than 1024 threads")                                     \
  FLAW(registers, "the sums do not fit the registers: use more waves or a smaller tile")           \
  FLAW(shared_memory, "the stages do not fit shared memory: use fewer or a smaller tile")
// clang-format on

namespace heddle {

enum class ConfigFlaw {
  none,
#define HEDDLE_ENUMERATOR(name, words) name,
  HEDDLE_CONFIG_FLAWS(HEDDLE_ENUMERATOR)
#undef HEDDLE_ENUMERATOR
};

namespace detail {
HEDDLE_FUNCTION constexpr bool wgmma_reads(const OperandTile& tile, int wave_rows) {
  const int element = bytes_of(tile.tiled);
  const int span = slab_span(i64{element} * (tile.k_major ? tile.depth : tile.rows));
  return span >= 32 && (tile.k_major || wave_rows * element % span == 0);
}
HEDDLE_FUNCTION constexpr bool fits_box(const OperandTile& tile, int rows, int sharers) {
  const int height = tile.k_major ? rows : tile.depth;
  return height % (8 * sharers) == 0 && height <= 256;
}
HEDDLE_FUNCTION constexpr bool aligns(const OperandTile& tile, bool for_tma) {
  return is_power_of_two(tile.align) &&
         (for_tma ? tile.align == tile.widest() : tile.align <= tile.widest());
}
}  // namespace detail

HEDDLE_FUNCTION constexpr ConfigFlaw flaw_of(const GemmGeometry& g) {
  const Config& c = g.config;
  const TileShape tile = c.tile;
  const TargetInfo chip = describe(g.target);
  if (tile.m < 1 || tile.n < 1 || tile.k < 1 || c.waves.m < 1 || c.waves.n < 1 || c.cluster.m < 1 ||
      c.cluster.n < 1 || c.split < 1 || c.blocks_per_processor < 1) {
    return tile.m > 0 && c.waves.m == 0 && c.atom == AtomKind::wgmma ? ConfigFlaw::warpgroups
                                                                     : ConfigFlaw::not_positive;
  }
  const OperandTile a = g.a(), b = g.b();
  const bool has_wide_mfma =
      (bits_in(b.tiled) == 16 || b.tiled == Number::i8) && !g.atom_request().sparse;
  if (!has_atom(g.target, b.tiled, c.atom) ||
      (c.mfma_side != 16 && (c.mfma_side != 32 || (c.atom == AtomKind::mfma && !has_wide_mfma))))
    return ConfigFlaw::no_such_atom;
  if (c.loader == LoaderKind::tma ? !chip.tma
                                  : c.loader == LoaderKind::buffer && chip.vendor != Vendor::amd)
    return ConfigFlaw::no_such_loader;
  if ((c.loader != LoaderKind::copy && !g.format.strided) ||
      (c.loader == LoaderKind::buffer && g.format.windowed))
    return ConfigFlaw::needs_strides;
  if (g.specialised() && !(a.suits_tma() && b.suits_tma())) return ConfigFlaw::needs_copy;
  if (!detail::aligns(a, g.specialised()) || !detail::aligns(b, g.specialised()) ||
      (c.align.c != 0 &&
       (c.align.c < 4 || c.align.c > per_16_bytes(g.format.output) ||
        !is_power_of_two(c.align.c)) &&
       !g.splits_in_workspace()) ||
      (g.is(Coding::group_scales) && !g.unpacks_a()))
    return ConfigFlaw::alignment;
  if (tile.k % g.depth_unit() != 0) return ConfigFlaw::format_depth;
  if ((g.promotes() && !g.in_terms() && tile.k % scale_depth != 0 && scale_depth % tile.k != 0) ||
      (g.format.coding.b_block > 1 && g.format.coding.b_block % greater(g.wave_tile().n, 1) != 0))
    return ConfigFlaw::scale_blocks;
  const TileShape atom = g.atom();
  if (tile.m % (c.waves.m * atom.m) != 0 || tile.n % (c.waves.n * atom.n) != 0 ||
      tile.k % atom.k != 0)
    return ConfigFlaw::partial_atoms;
  if (c.atom == AtomKind::wgmma) {
    const int columns = g.wave_tile().n;
    if (c.waves.m % 4 != 0 || columns > 256 || (columns != 8 && columns % 16 != 0))
      return ConfigFlaw::warpgroups;
    if (!detail::wgmma_reads(a, 64) || !detail::wgmma_reads(b, columns))
      return ConfigFlaw::narrow_slabs;
  }
  const int unused = tile.n - c.columns;
  if (c.columns != 0 &&
      !(g.can_narrow() && unused >= 0 && unused % 16 == 0 && unused / 16 < g.widths()))
    return ConfigFlaw::columns;
  const int cluster_split = g.splits_in_cluster() ? c.split : 1;
  if (c.cluster.count() * cluster_split > (g.specialised() ? 8 : 1) ||
      (c.cluster.count() > 1 && cluster_split > 1))
    return ConfigFlaw::cluster;
  if (g.specialised() && (!detail::fits_box(a, tile.m, c.cluster.n) ||
                          !detail::fits_box(b, g.columns(), c.cluster.m))) {
    return ConfigFlaw::box;
  }
  if (c.grouping != Grouping::none &&
      (c.split > 1 || (c.grouping == Grouping::k && (g.specialised() || !g.is(Coding::none)))))
    return ConfigFlaw::groups;
  if (c.stages < 2) return ConfigFlaw::stages;
  if (g.threads() > 1024) return ConfigFlaw::threads;
  if (g.registers_needed() > g.registers()) return ConfigFlaw::registers;
  if (g.shared_bytes() > g.shared_budget()) return ConfigFlaw::shared_memory;
  return ConfigFlaw::none;
}

/// Stops the build with the flaw's words.
template <ConfigFlaw Flaw>
HEDDLE_FUNCTION constexpr bool insist_on_no() {
#define HEDDLE_INSIST(name, words) static_assert(Flaw != ConfigFlaw::name, "heddle: " words);
  HEDDLE_CONFIG_FLAWS(HEDDLE_INSIST)
#undef HEDDLE_INSIST
  return Flaw == ConfigFlaw::none;
}

}  // namespace heddle

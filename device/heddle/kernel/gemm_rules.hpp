// Why a config cannot run on a target. The kernel's static_assert and the planner both ask here.
#pragma once

#include "heddle/kernel/gemm_geometry.hpp"

// clang-format off
#define HEDDLE_CONFIG_FLAWS(FLAW)                                                                  \
  FLAW(not_positive, "the tile, waves, cluster, split and blocks per processor must be positive")  \
  FLAW(no_such_atom, "the target has no such atom for this number type")                           \
  FLAW(no_such_loader, "the target has no such loader")                                            \
  FLAW(needs_strides, "this loader needs operands with strides, one of them a static 1")           \
  FLAW(alignment, "an alignment is a power of two of at most 16 bytes, and exactly that for TMA")  \
  FLAW(partial_atoms, "the tile must be a whole number of atoms for each wave")                    \
  FLAW(warpgroups, "wgmma needs waves along M in fours, each 8 or a multiple of 16 columns wide")  \
  FLAW(narrow_slabs, "wgmma needs each operand's contiguous side in whole slabs of 32 bytes or more") \
  FLAW(columns, "columns needs wgmma, TMA and b contiguous along K, and is tile.n less 0, 16, 32 or 48") \
  FLAW(box, "a TMA box has at most 256 rows, and a multiple of 8 for each block of the cluster")   \
  FLAW(cluster, "clusters need the TMA loader, hold at most 8 blocks, and share loads or split K") \
  FLAW(groups, "groups cannot be split along K, and groups along K cannot use TMA")                \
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
HEDDLE_FUNCTION constexpr bool wgmma_reads(int rows, int wave_rows, int depth, bool k_major,
                                           int element_bytes) {
  const int span = slab_span(i64{element_bytes} * (k_major ? depth : rows));
  return span >= 32 && (k_major || wave_rows * element_bytes % span == 0);
}
HEDDLE_FUNCTION constexpr bool fits_box(int rows, int depth, bool k_major, int sharers) {
  const int height = k_major ? rows : depth;
  return height % (8 * sharers) == 0 && height <= 256;
}
}  // namespace detail

HEDDLE_FUNCTION constexpr ConfigFlaw flaw_of(const GemmGeometry& g) {
  const Config& c = g.config;
  const TileShape tile = c.tile;
  const TargetInfo chip = describe(g.target);
  const int widest = 16 / bytes_of(g.format.input);
  if (tile.m < 1 || tile.n < 1 || tile.k < 1 || c.waves.m < 1 || c.waves.n < 1 || c.cluster.m < 1 ||
      c.cluster.n < 1 || c.split < 1 || c.blocks_per_processor < 1) {
    return tile.m > 0 && c.waves.m == 0 && c.atom == AtomKind::wgmma ? ConfigFlaw::warpgroups
                                                                     : ConfigFlaw::not_positive;
  }
  if (!has_atom(g.target, g.format.input, c.atom) || (c.mfma_side != 16 && c.mfma_side != 32))
    return ConfigFlaw::no_such_atom;
  if (c.loader == LoaderKind::tma ? !chip.tma
                                  : c.loader == LoaderKind::buffer && chip.vendor != Vendor::amd)
    return ConfigFlaw::no_such_loader;
  if (c.loader != LoaderKind::copy && !g.format.strided) return ConfigFlaw::needs_strides;
  if (!is_power_of_two(c.align.a) || !is_power_of_two(c.align.b) ||
      greater(c.align.a, c.align.b) > widest ||
      (g.specialised() && lesser(c.align.a, c.align.b) < widest)) {
    return ConfigFlaw::alignment;
  }
  const TileShape atom = g.atom();
  if (tile.m % (c.waves.m * atom.m) != 0 || tile.n % (c.waves.n * atom.n) != 0 ||
      tile.k % atom.k != 0)
    return ConfigFlaw::partial_atoms;
  if (c.atom == AtomKind::wgmma) {
    const int columns = g.wave_tile().n;
    if (c.waves.m % 4 != 0 || columns > 256 || (columns != 8 && columns % 16 != 0))
      return ConfigFlaw::warpgroups;
    if (!detail::wgmma_reads(tile.m, 64, tile.k, g.format.a_k_major, bytes_of(g.format.input)) ||
        !detail::wgmma_reads(tile.n, columns, tile.k, g.format.b_k_major, bytes_of(g.format.input)))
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
  if (g.specialised() &&
      (!detail::fits_box(tile.m, tile.k, g.format.a_k_major, c.cluster.n) ||
       !detail::fits_box(g.columns(), tile.k, g.format.b_k_major, c.cluster.m))) {
    return ConfigFlaw::box;
  }
  if (c.grouping != Grouping::none &&
      (c.split > 1 || (c.grouping == Grouping::k && g.specialised())))
    return ConfigFlaw::groups;
  if (c.stages < 2) return ConfigFlaw::stages;
  if (g.threads() > 1024) return ConfigFlaw::threads;
  if (g.registers_needed() > g.registers()) return ConfigFlaw::registers;
  if (g.shared_bytes() > g.shared_budget()) return ConfigFlaw::shared_memory;
  return ConfigFlaw::none;
}

HEDDLE_FUNCTION constexpr const char* words_for(ConfigFlaw flaw) {
#define HEDDLE_WORDS(name, words) \
  if (flaw == ConfigFlaw::name) return words;
  HEDDLE_CONFIG_FLAWS(HEDDLE_WORDS)
#undef HEDDLE_WORDS
  return nullptr;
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

#undef HEDDLE_CONFIG_FLAWS

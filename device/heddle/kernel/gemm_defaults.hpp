// Fills in what a config leaves open.
#pragma once

#include "heddle/kernel/gemm_geometry.hpp"

namespace heddle {

namespace detail {
HEDDLE_FUNCTION constexpr LoaderKind default_loader(const GemmGeometry& g) {
  const Config& config = g.config;
  const int widest = 16 / bytes_of(g.format.input);
  if (!g.format.strided) return LoaderKind::copy;
  if (describe(g.target).vendor == Vendor::amd) return LoaderKind::buffer;
  const bool aligned = config.align.a == widest && config.align.b == widest;
  return describe(g.target).tma && aligned && config.grouping != Grouping::k ? LoaderKind::tma
                                                                             : LoaderKind::copy;
}

HEDDLE_FUNCTION constexpr TileShape default_tile(const GemmGeometry& g) {
  const int depth = 64 / bytes_of(g.format.input);
  const bool wide = !g.splits_in_cluster() && g.config.atom != AtomKind::dlops;
  if (g.specialised()) return {128, wide ? 256 : 128, 2 * depth};
  const int widest = 16 / bytes_of(g.format.input);
  const bool aligned = g.config.align.a == widest && g.config.align.b == widest;
  // Operands that are both transposed and widened to f32 leave no room for the largest tile.
  const bool crowded = describe(g.target).flushes_subnormals && !g.config.flush_subnormals &&
                       !(g.format.a_k_major && g.format.b_k_major);
  if (g.config.atom == AtomKind::mfma && aligned && !crowded)
    return {256, 256, describe(g.target).shared_kib >= 128 ? 2 * depth : depth};
  return {128, 128, g.gathers_bytes() ? greater(32, g.atom().k) : depth};
}

/// The sums of one thread that compile to a clean main loop.
HEDDLE_FUNCTION constexpr int most_sums(const GemmGeometry& g) {
  if (g.specialised()) return 128;
  // Turing holds the next tile in registers too, and a pointer for each vector of it.
  if (g.config.atom == AtomKind::dlops || g.target == Target::sm_75) return 64;
  // 256 fill CDNA's accumulator registers. Unless the operands are few and need no transposing, the
  // compiler then moves sums between the two register files.
  const bool lean = g.format.a_k_major && g.format.b_k_major && g.config.tile.k <= 32;
  return g.config.atom == AtomKind::mfma && lean ? 256 : 128;
}

/// Halves the longer side of a wave's tile until there are four waves and their registers
/// suffice.
HEDDLE_FUNCTION constexpr Grid default_waves(GemmGeometry g) {
  const TileShape tile = g.config.tile;
  if (g.config.atom == AtomKind::wgmma) return {tile.m % 128 == 0 ? 8 : tile.m / 16, 1};
  Grid& waves = g.config.waves;
  waves = {1, 1};
  GemmGeometry unstacked = g;
  unstacked.format.a_k_major = unstacked.format.b_k_major = true;
  const TileShape atom = unstacked.atom();
  while (waves.count() < 4 || g.sums_per_thread() > most_sums(g) ||
         (g.threads() < 512 && g.registers_needed() > g.registers())) {
    const Grid own = g.wave_tile();
    const bool down = own.m % (2 * atom.m) == 0 && own.m > 0;
    const bool across = own.n % (2 * atom.n) == 0 && own.n > 0;
    if (!down && !across) break;
    // Of a square, halve the side whose operand the lanes must transpose.
    const bool taller = own.m == own.n ? !g.format.a_k_major || g.format.b_k_major : own.m > own.n;
    (down && (taller || !across) ? waves.m : waves.n) *= 2;
  }
  return waves;
}

HEDDLE_FUNCTION constexpr int default_stages(GemmGeometry g) {
  g.config.stages = g.specialised() ? 12 : describe(g.target).async_copy ? 4 : 2;
  const int budget = g.specialised() ? g.shared_budget() : lesser(g.shared_budget(), 100 * 1024);
  while (g.config.stages > 2 && g.shared_bytes() > budget) --g.config.stages;
  return g.config.stages;
}
}  // namespace detail

HEDDLE_FUNCTION constexpr GemmGeometry complete(const Config& wanted, Target target,
                                                const GemmFormat& format) {
  GemmGeometry g{wanted, target, format};
  Config& config = g.config;
  if (g.splits_in_workspace()) g.format.output = sum_of(format.input);
  if (config.align.a == 0) config.align.a = 16 / bytes_of(format.input);
  if (config.align.b == 0) config.align.b = 16 / bytes_of(format.input);
  if (config.atom == AtomKind::automatic) config.atom = best_atom(target, format.input);
  if (config.loader == LoaderKind::automatic) config.loader = detail::default_loader(g);
  if (config.blocks_per_processor == 0) config.blocks_per_processor = 1;
  if (config.tile == TileShape{}) config.tile = detail::default_tile(g);
  if (lesser(lesser(config.tile.m, config.tile.n),
             lesser(config.tile.k, config.blocks_per_processor)) <= 0)
    return g;
  if (config.waves == Grid{}) config.waves = detail::default_waves(g);
  if (config.cluster == Grid{}) {
    const bool shares = g.specialised() && !g.splits_in_cluster() && config.tile.n >= 128 &&
                        config.tile.n % 16 == 0;
    config.cluster = {shares && config.grouping == Grouping::none ? 2 : 1, 1};
  }
  if (config.stages == 0) config.stages = detail::default_stages(g);
  return g;
}

}  // namespace heddle

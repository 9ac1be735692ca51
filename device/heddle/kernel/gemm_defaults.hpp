// Fills in what a config leaves open.
#pragma once

#include "heddle/kernel/gemm_rules.hpp"

namespace heddle {

namespace detail {
HEDDLE_FUNCTION constexpr bool fully_aligned(const GemmGeometry& g) {
  return g.a().vector_bits() == 128 && g.b().vector_bits() == 128;
}

HEDDLE_FUNCTION constexpr LoaderKind default_loader(const GemmGeometry& g) {
  if (!g.format.strided) return LoaderKind::copy;
  if (describe(g.target).vendor == Vendor::amd && !g.format.windowed) return LoaderKind::buffer;
  const bool suits = fully_aligned(g) && g.a().suits_tma() && g.b().suits_tma() &&
                     g.config.grouping != Grouping::k;
  return describe(g.target).tma && suits ? LoaderKind::tma : LoaderKind::copy;
}

HEDDLE_FUNCTION constexpr TileShape default_tile(const GemmGeometry& g) {
  const bool lean = !g.promotes() && !g.unpacks_a() && g.sum() != Number::f64;
  const bool wide = lean && !g.splits_in_cluster() && g.config.atom != AtomKind::dlops;
  if (g.specialised()) return {128, wide ? 256 : 128, g.depth_like(64)};
  // Operands that are both transposed and widened to f32 leave no room for the largest tile.
  const bool crowded = describe(g.target).flushes_subnormals && !g.config.flush_subnormals &&
                       !(g.format.a_k_major && g.format.b_k_major);
  if (g.config.atom == AtomKind::mfma && fully_aligned(g) && wide && !crowded && g.is(Coding::none))
    return {256, 256, g.depth_like(describe(g.target).shared_kib >= 128 ? 64 : 32)};
  return {128, 128, g.depth_like(32)};
}

/// The sums of one thread that compile to a clean main loop.
HEDDLE_FUNCTION constexpr int most_sums(const GemmGeometry& g) {
  if (g.sum() == Number::f64) return 64;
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
  while (waves.count() < 4 || g.sums_per_thread() * (g.promotes() ? 2 : 1) > most_sums(g) ||
         (g.threads() < 512 && g.registers_needed() > g.registers())) {
    const Grid own = g.wave_tile();
    const bool down = own.m % (2 * atom.m) == 0 && own.m > 0;
    const bool across = own.n % (2 * atom.n) == 0 && own.n > 0;
    if (!down && !across) break;
    // Of a square, halve the side whose operand the lanes must transpose.
    // A wave holds all its rows of a at once, which in f64 is too many.
    const bool halves_m = !g.format.a_k_major || g.format.b_k_major || g.sum() == Number::f64;
    const bool taller = own.m == own.n ? halves_m : own.m > own.n;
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

HEDDLE_FUNCTION constexpr GemmGeometry around_tile(GemmGeometry g) {
  Config& config = g.config;
  if (lesser(lesser(config.tile.m, config.tile.n),
             lesser(config.tile.k, config.blocks_per_processor)) <= 0)
    return g;
  if (config.waves == Grid{}) config.waves = default_waves(g);
  if (config.cluster == Grid{}) {
    const bool shares = g.specialised() && !g.splits_in_cluster() && config.tile.n >= 128 &&
                        config.tile.n % 16 == 0;
    config.cluster = {shares && config.grouping == Grouping::none ? 2 : 1, 1};
  }
  if (config.stages == 0) config.stages = default_stages(g);
  return g;
}

HEDDLE_FUNCTION constexpr GemmGeometry around_atom(GemmGeometry g) {
  Config& config = g.config;
  if (config.align.a == 0) config.align.a = per_16_bytes(g.format.a);
  if (config.align.b == 0) config.align.b = per_16_bytes(g.format.b);
  // A vector that the loader widens is still stored in one piece.
  if (g.a().converted()) config.align.a = lesser(config.align.a, g.a().widest());
  if (g.b().converted()) config.align.b = lesser(config.align.b, g.b().widest());
  if (config.loader == LoaderKind::automatic) config.loader = default_loader(g);
  if (config.blocks_per_processor == 0) config.blocks_per_processor = 1;
  if (config.tile != TileShape{}) return around_tile(g);
  // Some formats leave no room for the usual tile.
  TileShape& tile = config.tile;
  for (tile = default_tile(g);;
       (tile.n >= tile.m || config.atom == AtomKind::wgmma ? tile.n : tile.m) /= 2) {
    const GemmGeometry whole = around_tile(g);
    const ConfigFlaw flaw = flaw_of(whole);
    if ((flaw != ConfigFlaw::registers && flaw != ConfigFlaw::shared_memory) ||
        tile.m * tile.n <= 2048)
      return whole;
  }
}
}  // namespace detail

HEDDLE_FUNCTION constexpr GemmGeometry complete(const Config& wanted, Target target,
                                                const GemmFormat& format) {
  GemmGeometry g{{wanted, target, format}};
  if (g.splits_in_workspace()) g.format.output = g.sum();
  if (wanted.atom != AtomKind::automatic) return detail::around_atom(g);
  g.config.atom = default_atom(target, format.b, wanted.tf32);
  const GemmGeometry fastest = detail::around_atom(g);
  if (format.b != Number::f32 || flaw_of(fastest) == ConfigFlaw::none) return fastest;
  // FMA serves f32 in shapes that the matrix cores cannot take.
  g.config.atom = AtomKind::dlops;
  return detail::around_atom(g);
}

}  // namespace heddle

#include "planner/cost_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace heddle::planner {

Estimate estimate(const TiledChoice& choice, const TiledTraffic& traffic,
                  const DeviceInfo& device) {
  const GemmSetup& setup = choice.setup;
  const GemmGeometry& g = setup.geometry;
  const Config& c = g.config;
  const double cycles_per_us = 1700, memory_rate = 2.9e6 * device.processors / 132;
  const double blocks = static_cast<double>(setup.units()) * c.cluster.count();
  const double steps = std::ceil(static_cast<double>(setup.steps()) / setup.splits());
  const double rounds = std::ceil(blocks / device.processors);
  const double together = std::min<double>(rounds, c.blocks_per_processor);
  const double element = bytes_of(g.format.input);
  const double rate = c.atom == AtomKind::wgmma ? 2048 : c.atom == AtomKind::dlops ? 110 : 1300;
  const Grid own = g.wave_tile();
  double step = c.tile.m * c.tile.n * c.tile.k / rate;
  step =
      std::max(step, c.waves.count() * (own.m + own.n / (c.atom == AtomKind::wgmma ? 4.0 : 1.0)) *
                         c.tile.k * element / 128) *
      (1 + 0.1 / together / (c.waves.count() / 4.0));
  double load =
      (1.0 * c.tile.m / c.cluster.n + 1.0 * c.tile.n / c.cluster.m) * c.tile.k * element / 42;
  if (g.specialised()) load *= c.tile.k * element < 128 ? 2 : 1;
  if (g.specialised())
    load += static_cast<double>(std::max<i64>(0, c.tile.m - setup.extents.m) +
                                std::max<i64>(0, c.tile.n - setup.extents.n)) *
            5 * c.tile.k / 64;
  if (!g.specialised()) {
    step *= 1.15;
    load += (c.tile.m * 1.0 / c.align.a + c.tile.n * 1.0 / c.align.b) * c.tile.k / 16;
  }
  const double latency = 1200.0 / (c.stages - 1) / together;
  const double store = c.tile.m * c.tile.n * bytes_of(g.format.output) /
                       (traffic.output_aligned || g.splits_in_workspace() ? 40.0 : 14.0) *
                       (traffic.output_row_major ? 1 : 1.5);
  Estimate e;
  e.waves = blocks / device.processors;
  e.multiply_us = rounds * (steps * step + 300) / cycles_per_us;
  e.load_us = rounds * (steps * std::max(load, latency) + store) / cycles_per_us;
  e.memory_us = (traffic.a_bytes + traffic.b_bytes + traffic.c_bytes) / memory_rate;
  e.latency_us = 2 + store * (g.overlaps_epilogue() ? 1 : rounds / together) / cycles_per_us +
                 (g.splits_in_cluster() ? 0.7 : 0);
  if (c.cluster.count() > 1) e.latency_us += 0.2;
  if (g.splits_in_workspace())
    e.latency_us += 1.5 + traffic.c_bytes * 2 * setup.splits() / memory_rate;
  if (choice.repacks_a || choice.repacks_b)
    e.repack_us =
        1.5 +
        2 * (choice.repacks_a * traffic.a_bytes + choice.repacks_b * traffic.b_bytes) / memory_rate;
  e.total_us =
      std::pow(std::pow(e.multiply_us, 6) + std::pow(e.load_us, 6) + std::pow(e.memory_us, 6),
               1.0 / 6) +
      e.latency_us + e.repack_us;
  return e;
}

std::string to_string(const Estimate& e) {
  std::string words = fmt::format(
      "{:.2f} waves; overlapping {:.1f} us of multiplies, {:.1f} of loads and {:.1f} of memory; "
      "{:.1f} of latency",
      e.waves, e.multiply_us, e.load_us, e.memory_us, e.latency_us);
  return e.repack_us > 0 ? fmt::format("{}; {:.1f} of repacking", words, e.repack_us) : words;
}

}  // namespace heddle::planner

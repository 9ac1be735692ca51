#include "planner/tiny_cost.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/cost_model.hpp"

namespace heddle::planner {
namespace {

/// What a thread does: its instructions, and the turns that its wave takes at shared memory.
struct Effort {
  double instructions = 0;
  double turns = 0;

  void access(double count, int bytes, double other_instructions = 0) {
    instructions += count * (1 + other_instructions);
    turns += count * std::max(1.0, bytes / 4.0);
  }
};

TileShape atom_of(const TinyLayout& layout, Target target) {
  const TinyConfig& config = layout.config;
  const TileShape atom = config.atom == AtomKind::dlops
                             ? TileShape{1, 1, 1}
                             : atom_shape(target, layout.a.form.number, {.kind = config.atom});
  return {atom.m * config.patch.m, atom.n * config.patch.n, atom.k};
}

Effort patch_effort(const TinyLayout& layout, const EpilogueForm& epilogue, Target target) {
  const TileShape atom = atom_of(layout, target);
  const bool by_thread = layout.config.atom == AtomKind::dlops;
  const double lanes = by_thread ? 1 : describe(target).wave_size;
  const double depth = round_up(layout.config.extents.k, atom.k);
  Effort effort{.instructions = 20 + depth * atom.m * atom.n / (by_thread ? 1 : 512)};
  for (const auto& [stack, rows] : {std::pair{layout.a, atom.m}, std::pair{layout.b, atom.n}}) {
    const bool k_major = stack.form.unit != UnitStride::row;
    const int bytes = bytes_of(stack.form.number);
    const int run = by_thread ? power_of_two_in(k_major ? 0 : rows, stack.grain)
                              : std::min(stack.grain, k_major ? 2 : 1);
    const double conversions = by_thread && bytes == 2 ? run : run * bytes == 2 ? 0.5 : 0;
    effort.access(depth * rows / lanes / run, run * bytes / 2, conversions);
  }
  effort.access(atom.m * atom.n / lanes, 4,
                1 + cycles_of(epilogue) + 35 * added_matrices(epilogue));
  return effort;
}

/// The bytes that one product moves, in whole sectors of 32.
double traffic_of(const StackShape& s) {
  const double bytes = bytes_of(s.form.number);
  if (s.spacing != Spacing::strided) return s.spacing == Spacing::dense ? s.size() * bytes : 0;
  if (s.form.unit == UnitStride::neither) return s.size() * bytes * 4;
  return s.lines * s.width * bytes * 1.2;
}

}  // namespace

Grid patch_shape(const TinyLayout& layout, Target target) {
  const TileShape atom = atom_of(layout, target);
  return {atom.m, atom.n};
}

TinyEstimate estimate(const TinyLayout& layout, i64 products, const EpilogueForm& epilogue,
                      const DeviceInfo& device) {
  constexpr double cycles_per_us = 1700, bytes_per_us = 3.15e6 / 132;
  const TinyConfig& config = layout.config;
  const Target target = device.target.target;
  const int wave = describe(target).wave_size;
  const int patches = config.products * layout.patches(patch_shape(layout, target));
  const int teams = config.atom == AtomKind::dlops ? config.threads : config.threads / wave;
  const int rounds = ceil_div(patches, teams);

  const Effort patch = patch_effort(layout, epilogue, target);
  Effort thread{60 + rounds * patch.instructions, rounds * patch.turns};
  double bytes = added_matrices(epilogue) * traffic_of(layout.c);
  for (const StackShape& s : {layout.a, layout.b, layout.c}) {
    const double passes = 1.0 * s.height(config.products) * s.size() / s.vector / config.threads;
    thread.access(passes, s.vector * bytes_of(s.form.number),
                  s.spacing == Spacing::dense ? 6
                  : config.nested             ? 40
                                              : 20);
    bytes += traffic_of(s);
  }

  const double each = static_cast<double>(products) / device.processors;
  const double waves = each / config.products * config.threads / wave;
  TinyEstimate e{.memory_us = each * bytes / bytes_per_us,
                 .issue_us = waves * thread.instructions / 3 / cycles_per_us,
                 .shared_us = waves * thread.turns / cycles_per_us};
  e.total_us =
      0.9 + thread.instructions * 3 / cycles_per_us +
      std::cbrt(std::pow(e.memory_us, 3) + std::pow(e.issue_us, 3) + std::pow(e.shared_us, 3));
  return e;
}

std::string to_string(const TinyEstimate& e) {
  return fmt::format(
      "overlapping {:.1f} us of memory, {:.1f} of instructions and {:.1f} of shared memory",
      e.memory_us, e.issue_us, e.shared_us);
}

}  // namespace heddle::planner

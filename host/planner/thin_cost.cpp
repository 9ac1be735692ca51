#include "planner/thin_cost.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "planner/cost_model.hpp"
#include "planner/epilogue_lowering.hpp"
#include "planner/partial_sums.hpp"

namespace heddle::planner {
namespace {

/// The cache lines under so many accesses that lie so many bytes apart.
double lines_under(double count, double bytes) {
  return 1 + (count - 1) * std::min(bytes / 128, 1.0);
}

}  // namespace

ThinProblem::Access::Access(const Matrix& matrix, const GemmExtents& extents)
    : unit(matrix.unit()),
      vector(matrix.operand(extents).vector_length()),
      element(bytes_of(matrix.number)),
      window_rank(matrix.window_form.rank),
      bytes(distinct_bytes(matrix, extents)) {
  i64 row = matrix.row_stride, column = matrix.column_stride;
  if (matrix.windowed() && matrix.window_form.kind != WindowKind::filters) {
    const WindowAxis& fastest = matrix.window.axes[window_rank - 1];
    (matrix.window_form.transposed ? column : row) = fastest.pitch * fastest.stride;
  }
  const auto in_bytes = [&](i64 stride) { return std::abs(static_cast<double>(stride)) * element; };
  row_step = in_bytes(row);
  column_step = in_bytes(column);
  batch_step = in_bytes(matrix.strides().batch_strides[0]);
}

ThinProblem::ThinProblem(const NormalGemm& g)
    : extents_(g.extents()),
      row_major_(g.c.unit() != UnitStride::row),
      sum_(sum_of(g.a.number)),
      a_(g.a, extents_),
      b_(g.b, extents_),
      c_(g.c, extents_),
      epilogue_cycles_(cycles_of(epilogue_form(g))),
      added_matrices_(added_matrices(epilogue_form(g))) {}

i64 ThinProblem::patches(TileShape patch) const {
  return ceil_div(extents_.m, patch.m) * ceil_div(extents_.n, patch.n) * extents_.matrices();
}

TeamLaunch ThinProblem::launch(const ThinLayout& layout) const {
  Partials all = partials(layout.splits);
  all.extents.batch[2] *= layout.splits;
  TeamLaunch result = row_major_ ? all.in_patches(layout.patch.m, layout.patch.n)
                                 : all.in_patches(layout.patch.n, layout.patch.m);
  result.team_bits = layout.team_bits;
  result.spacing_bits = layout.spacing_bits;
  return result;
}

int ThinProblem::depth_vector() const {
  return std::max(a_.unit == UnitStride::row ? 1 : a_.vector,
                  b_.unit == UnitStride::row ? 1 : b_.vector);
}

Alignment ThinProblem::alignment(TileShape patch) const {
  return {std::min(a_.vector, a_.unit == UnitStride::row ? patch.m : patch.k),
          std::min(b_.vector, b_.unit == UnitStride::row ? patch.n : patch.k)};
}

int ThinProblem::load_registers(TileShape patch) const {
  const Alignment align = alignment(patch);
  return patch.m * patch.k / align.a * ceil_div(align.a * a_.element, 4) +
         patch.n * patch.k / align.b * ceil_div(align.b * b_.element, 4);
}

i64 ThinProblem::steps(const ThinLayout& layout) const {
  return ceil_div(extents_.k, i64{layout.patch.k << layout.team_bits} * layout.splits);
}

i64 ThinProblem::split_depth(const ThinLayout& layout) const {
  return steps(layout) * (layout.patch.k << layout.team_bits);
}

int ThinProblem::in_flight(const ThinLayout& layout) const {
  const unsigned room =
      (a_.window_rank + b_.window_rank > 0 ? 32 : 64) / load_registers(layout.patch);
  const auto most = static_cast<int>(std::bit_floor(std::clamp(room, 1U, 16U)));
  return static_cast<int>(std::min<i64>(most, steps(layout) <= 2   ? steps(layout)
                                              : steps(layout) <= 4 ? 4
                                                                   : 16));
}

ThinProblem::Spread ThinProblem::spread(const ThinLayout& layout, int threads) const {
  const int members = std::clamp(threads >> layout.spacing_bits, 1, 1 << layout.team_bits);
  const auto down = static_cast<double>(ceil_div(extents_.m, layout.patch.m)),
             across = static_cast<double>(ceil_div(extents_.n, layout.patch.n));
  const double patches = 1.0 * threads / members,
               first = std::min(patches, row_major_ ? across : down),
               second = std::min(patches / first, row_major_ ? down : across);
  return {row_major_ ? second : first, row_major_ ? first : second,
          std::min(patches / first / second, static_cast<double>(extents_.matrices())),
          1.0 * members};
}

// The constants are a fit to times on an H100, of random thin problems. Since they were fitted
// together, a rate here may exceed the hardware's.
ThinProblem::Estimate ThinProblem::estimate(const ThinLayout& layout, int processors) const {
  const TileShape patch = layout.patch;
  const Alignment align = alignment(patch);
  const Spread wave = spread(layout, 32), block = spread(layout, TeamLaunch::threads);
  const double blocks = std::ceil(static_cast<double>(patches(patch) * layout.splits) /
                                  (TeamLaunch::threads >> layout.team_bits)),
               depth = static_cast<double>(std::min(split_depth(layout), extents_.k)),
               turns = std::ceil(static_cast<double>(steps(layout)) / in_flight(layout)),
               loaded = turns * in_flight(layout), sums = patch.m * patch.n;

  // Of one patch of both operands.
  double loads = 0, window_work = 0, window_setup = 0, lines = 0, l2_bytes = 0;
  const auto add = [&](const Access& x, int rows, int length, double in_wave, double in_block,
                       i64 extent) {
    const double count = 1.0 * rows * patch.k / length;
    loads += count;
    window_work +=
        x.window_rank * (count + 3.0 * patch.k / (x.unit == UnitStride::row ? 1 : length));
    window_setup += x.window_rank * rows;
    lines += count * lines_under(in_wave, rows * x.row_step) *
             lines_under(wave.members, patch.k * x.column_step) *
             lines_under(wave.matrices, x.batch_step);
    const double read_rows = std::min(in_block * rows, static_cast<double>(extent));
    const double share_of_sector =
        x.unit == UnitStride::column
            ? 1
            : std::min(std::max(read_rows * x.element / std::max(x.row_step / x.element, 1.0),
                                1.0 * x.element) /
                           std::clamp(x.column_step, 1.0, 32.0),
                       1.0);
    l2_bytes += std::min(blocks * block.matrices * read_rows * depth * x.element / share_of_sector,
                         x.bytes < 50e3 ? x.bytes * processors : 1e30);
  };
  add(a_, patch.m, align.a, wave.m, block.m, extents_.m);
  add(b_, patch.n, align.b, wave.n, block.n, extents_.n);
  const double arithmetic =
      patch.k * (sums * (a_.element == 8 ? 2 : 1) + (a_.element == 2 ? patch.m + patch.n : 0));
  const int length = line_length(patch);
  const double stores = c_.vector >= length ? sums / length : sums;
  const double store_lines =
      stores * (1 + added_matrices_ * sums / stores) * lines_under(wave.m, patch.m * c_.row_step) *
      lines_under(wave.n, patch.n * c_.column_step) * lines_under(wave.matrices, c_.batch_step);
  const double team_work =
      sums * bytes_of(sum_) / 4 *
      (layout.team_bits +
       std::clamp(layout.team_bits + layout.spacing_bits - 5, 0, layout.team_bits));
  const double instructions = loaded * (8.4 * loads + 8.9 * window_work + arithmetic) + 24 +
                              6.4 * window_setup + 5.8 * team_work + 76 * stores +
                              sums * (9.7 + 2.1 * epilogue_cycles_ + 17 * added_matrices_);
  const double accesses = static_cast<double>(steps(layout)) * lines + 2.7 * store_lines;

  // The other models overrate a launch of 2 us or so by this much, which would favour this one.
  constexpr double handicap_us = 0.6;
  const double each = std::ceil(blocks / processors), chip = processors / 132.0;
  const double bytes = a_.bytes + b_.bytes + c_.bytes * (1 + added_matrices_);
  return {.processor_us = each * overlapped(instructions / 3720, accesses / 700, 4),
          .memory_us = overlapped(l2_bytes / 9.7e6, bytes / 4.53e6, 2) / chip,
          .latency_us =
              0.73 + handicap_us + 0.068 * each +
              std::max(each / 15, 1.0) * (0.22 * turns + instructions / 2490 + accesses / 1150),
          .reduction_us =
              layout.splits > 1 ? 1.3 * reduction_us(partials(layout.splits), processors) : 0};
}

std::string to_string(const ThinProblem::Estimate& e) {
  return fmt::format(
      "{:.1f} us in a processor, {:.1f} in memory and {:.1f} of latency{}", e.processor_us,
      e.memory_us, e.latency_us,
      e.reduction_us > 0 ? fmt::format("; {:.1f} of reduction", e.reduction_us) : "");
}

}  // namespace heddle::planner

// The constants are a least-squares fit to times on an H100, of random shapes with cold caches.
// Since they were fitted together, a rate here may exceed the hardware's. Other chips borrow them.
#include "planner/cost_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/partial_sums.hpp"

namespace heddle::planner {
namespace {

constexpr double cycles_per_us = 2000;

class Model {
 public:
  Model(const TiledChoice& choice, const TiledTraffic& traffic, int processors)
      : choice_(choice), traffic_(traffic), processors_(processors) {
    const GemmSetup& setup = choice.setup;
    const auto matrices = static_cast<double>(setup.extents.matrices());
    down_ = static_cast<double>(setup.clusters_down());
    steps_ = static_cast<double>(ceil_div(setup.steps(), setup.splits()));
    double outputs = matrices;
    if (by_rows_) {
      // The sizes are on the device. A group's last tile is half full on average.
      const double groups = std::min(matrices, m_);
      down_ = std::max(m_ / tile_.m + groups / 2, groups);
      rows_ = std::min(rows_, m_ / groups);
      outputs = 1;
    }
    if (config_.grouping == Grouping::k) steps_ = std::ceil(steps_ / matrices);
    blocks_ = down_ * across_ * outputs * setup.splits() * config_.cluster.count();

    const int cluster = kernel_.splits_in_cluster() ? setup.splits() : config_.cluster.count();
    const int resident = config_.blocks_per_processor;
    const double waves =
        blocks_ * resident / (cluster_room(processors, cluster, resident) * cluster);
    each_ = by_rows_ && waves > 1 ? waves + 0.5 : std::ceil(waves);
    together_ = std::min<double>(each_, resident);
    rounds_ = std::ceil(each_ / resident);
  }

  Estimate estimate() const {
    Estimate e{.waves = blocks_ / processors_,
               .processor_us = processor_cycles() / cycles_per_us,
               .l2_us = l2_bytes() / rate(12.9),
               .memory_us = memory_bytes() / rate(3.21),
               .latency_us = start_us() + queueing_us() + end_us()};
    e.repack_us =
        pre_pass_latency_us() * traffic_.pre_passes + traffic_.pre_pass_bytes / rate(2.66);
    e.total_us = overlapped(overlapped(e.processor_us, e.l2_us, 2.5), e.memory_us, 2.5) +
                 e.latency_us + e.repack_us;
    return e;
  }

 private:
  /// Bytes in a microsecond, on this chip.
  double rate(double h100_terabytes_per_s) const {
    return h100_terabytes_per_s * 1e6 * processors_ / 132;
  }

  // ---- The cycles of one step of K

  /// The depth of f16 that takes the atom as long as a step, or that of f32 for FMA.
  double multiplied_depth() const {
    const Number number = kernel_.multiplied();
    const double bytes = bits_in(number) / 8.0;
    if (config_.atom == AtomKind::dlops)
      return tile_.k * (bytes > 4 ? 2 : std::min(bytes / 2, 1.0));
    if (number == Number::f64 || number == Number::f32) return tile_.k * 1.37 * bytes;
    return tile_.k * bytes / 2 * (kernel_.in_terms() ? 6 : kernel_.atom_request().sparse ? 0.5 : 1);
  }

  /// What a warpgroup spends outside the matrix cores, and waiting for them, where it cannot run
  /// ahead.
  double exposed_cycles() const {
    if (kernel_.promotes()) {
      const double sums =
          kernel_.in_terms() ? 2.0 * tile_.k / term_run : std::ceil(tile_.k / 128.0);
      const double scales = kernel_.is(Coding::block_scales)
                                ? 200 + (kernel_.format.coding.b_block == 1 ? 10.0 * tile_.n : 0)
                                : 0;
      return own_strips_ * sums * (69 + 1.15 * tile_.n + scales + (kernel_.splits_a() ? 110 : 0)) +
             (kernel_.splits_a() ? 200 : 0);
    }
    if (kernel_.unpacks_a()) return 320 + own_strips_ * unpacking_cycles() * 0.26;
    return kernel_.has_side_tile() ? 240 : 0;
  }
  /// For 64 rows.
  double unpacking_cycles() const {
    return !kernel_.unpacks_a() ? 0 : tile_.k * (kernel_.has_side_tile() ? 2.43 : 1.01);
  }

  double multiply_cycles() const {
    const double depth = multiplied_depth();
    if (config_.atom == AtomKind::wgmma) {
      // A warpgroup with no rows passes, and a narrow one is bound by reading shared memory.
      const double strips = std::ceil((kernel_.splits_in_cluster() ? tile_.m : rows_) / 64);
      const double read_rows = (kernel_.unpacks_a()  ? 0
                                : kernel_.splits_a() ? 22
                                                     : 64) +
                               tile_.n * (kernel_.is(Coding::sparse) ? 2 : 1);
      const double each = depth * std::max(tile_.n / 32.0, 1.29 * read_rows / 64);
      if (exposed_cycles() == 0) return strips * each;
      const double warpgroups = std::min(strips, config_.waves.m / 4.0);
      return overlapped(strips * overlapped(each * (kernel_.is(Coding::sparse) ? 0.91
                                                    : kernel_.in_terms()       ? 1.09
                                                                               : 1.0),
                                            unpacking_cycles(), 1.6),
                        (strips * each / warpgroups + exposed_cycles()) / together_, 3.3);
    }
    const bool by_thread = config_.atom == AtomKind::dlops;
    const int waves = config_.waves.count();
    // Reading f64 across K meets bank conflicts.
    const auto conflicts = [&](bool k_major) {
      return kernel_.sum() == Number::f64 && !k_major ? 2 : 1;
    };
    const double reads = waves *
                         (kernel_.wave_tile().m * a_bytes_ * conflicts(kernel_.format.a_k_major) +
                          kernel_.wave_tile().n * b_bytes_ * conflicts(kernel_.format.b_k_major)) /
                         128;
    const double stalls = 1 + (kernel_.sum() == Number::f64 ? 3.2 : 2.4) / (waves * together_);
    return stalls * tile_.m * tile_.n * depth / (by_thread ? 141 : 2048) +
           reads * (by_thread ? 1.97 : 0.48) + 60;
  }

  /// What the multiplying waves spend on loads of their own.
  double copy_cycles() const {
    if (kernel_.specialised()) return 0;
    // A window's walk starts with a step and a half of divisions, and its instructions depend on
    // each other.
    const double walking =
        1.1 * (1 + 1.5 / std::max(steps_, 1.0)) * (1 + 4 / (config_.waves.count() * together_));
    const auto cycles = [&](const OperandTile& tile, bool windowed, bool scattered) {
      const double per_vector = scattered             ? 40
                                : kernel_.unpacks_a() ? 7.8
                                : !tile.converted()   ? 6
                                : kernel_.in_terms()  ? 20.0
                                                      : 12;
      return per_vector * (windowed ? walking : 1) * tile.rows * tile.in_memory(tile_.k) /
             tile.align / 32;
    };
    return cycles(kernel_.a(), traffic_.a_windowed, traffic_.a_scattered) +
           cycles(kernel_.b(), traffic_.b_windowed, traffic_.b_scattered);
  }

  /// Rows that do not start on a cache line touch two. Long ones that start on a sector waste less.
  static double straddling(i64 row_bytes) {
    return row_bytes % 128 == 0 ? 1 : row_bytes % 32 == 0 && row_bytes > 1024 ? 1.35 : 1.7;
  }

  bool neighbours_share_b() const {
    return config_.cluster.m == 1 && down_ > 1 && !kernel_.splits_in_cluster();
  }

  double load_cycles() const {
    const Grid cluster = config_.cluster;
    const double bytes =
        tile_.m * a_bytes_ * (cluster.n > 1 ? 0.4 : 1) * straddling(traffic_.a_row_bytes) +
        tile_.n * b_bytes_ *
            (cluster.m > 1          ? 0.4
             : neighbours_share_b() ? 0.85
                                    : 1) *
            straddling(traffic_.b_row_bytes);
    // TMA is slow to fill rows outside the matrix.
    const auto outside = [&](double tiles, int side, double extent) {
      return std::min<double>(tiles * side - extent, side) * (1 + (tiles - 1) * 0.1 / each_) /
             tiles;
    };
    const double absent =
        a_bytes_ *
            (by_rows_ ? std::max(0.0, tile_.m - m_ / 2) : outside(down_ * cluster.m, tile_.m, m_)) +
        b_bytes_ * outside(across_ * cluster.n, tile_.n, n_) +
        2.5 * (traffic_.a_padding * a_bytes_ * tile_.m + traffic_.b_padding * b_bytes_ * tile_.n);
    // It also takes as long for a short row as for one of 128 bytes.
    const double short_rows =
        kernel_.format.b_k_major ? 0 : tile_.k * std::max(0.0, 1 - tile_.n / 64.0);
    return bytes / 100 + (kernel_.specialised() ? absent / 25 + 1.7 * short_rows : 0);
  }

  /// A load's round trip, over the loads in flight.
  double latency_cycles() const {
    const int ahead = config_.stages - 1;
    if (kernel_.specialised())
      return (exposed_cycles() > 0 ? 1.05 : 1) *
             overlapped((config_.cluster.count() > 1 ? 1760.0 : 1260.0) / ahead, 270, 3) /
             together_;
    const bool asynchronous = describe(kernel_.target).async_copy && !kernel_.b().converted() &&
                              std::min(kernel_.a().vector_bits(), kernel_.b().vector_bits()) >= 32;
    return (asynchronous ? 1040.0 / ahead : kernel_.in_terms() ? 2400 : 1610) / together_;
  }

  // ---- One tile's end

  double stored_bytes() const {
    return kernel_.splits_in_cluster()
               ? 0
               : rows_ * std::min<double>(tile_.n, n_) * bytes_of(kernel_.format.output);
  }
  double store_cycles() const {
    const bool three_teams_on_short_rows = config_.waves.m > 8 && n_ < config_.tile.n;
    return stored_bytes() / 22 *
           (traffic_.output_row_major || kernel_.sum() == Number::f64 ? 1 : 1.9) *
           (three_teams_on_short_rows ? 1.3 : 1) *
           (kernel_.splits_in_workspace() ? 1
            : traffic_.c_scattered        ? 17
            : traffic_.store_length == 1  ? (traffic_.c_windowed ? 4.2 : 2.8)
            : config_.align.c > 0         ? 1.3
                                          : 1);
  }
  /// Every value in the registers passes through it, also those outside the problem.
  double epilogue_cycles() const {
    if (config_.split > 1) return 0;
    const bool staged = traffic_.epilogue.staged && kernel_.holds_output();
    const double rows = config_.atom == AtomKind::wgmma && kernel_.specialised()
                            ? std::ceil(rows_ / 64) * 64
                            : tile_.m;
    // A lone wave cannot hide its instructions' latency.
    return rows * config_.tile.n / 128 * (1 + 4 / (config_.waves.count() * together_)) *
           (cycles_of(traffic_.epilogue) + 20 * added_matrices(traffic_.epilogue) -
            (staged ? 15 : 0));
  }
  double cluster_sum_cycles() const {
    if (!kernel_.splits_in_cluster()) return 0;
    const int splits = choice_.setup.splits();
    return 590 + 100 * splits +
           bytes_of(kernel_.sum()) / 4.0 *
               (tile_.m * config_.tile.n / 5.3 +
                rows_ * std::min<double>(tile_.n, n_) / 2.65 / splits);
  }

  // ---- The launch

  double processor_cycles() const {
    const double work = overlapped(multiply_cycles() + copy_cycles(), load_cycles(), 4);
    // The blocks of a last round that is not full hide less of each other's latency.
    const double last = each_ - (rounds_ - 1) * config_.blocks_per_processor;
    const double step = ((each_ - last) * overlapped(work, latency_cycles(), 4) +
                         last * overlapped(work, latency_cycles() * together_ / last, 4)) /
                        each_;
    const bool stalls =
        config_.atom == AtomKind::wgmma && exposed_cycles() > 0 && !kernel_.overlaps_epilogue();
    const double between = (kernel_.specialised() ? 190 : 1500) / together_ +
                           (stalls ? 1.14 : 0.73) * store_cycles() + epilogue_cycles();
    const double busy =
        each_ * steps_ * step + (each_ - 1) * between + (rounds_ - 1) * cluster_sum_cycles();
    const double crowding = 1 + 0.076 * std::pow(std::min(blocks_ / processors_, 1.0), 2);
    return overlapped(busy, (each_ - 1) * store_cycles(), 3) * crowding;
  }

  /// Neighbouring blocks that load the same tile cost less, even outside a cluster.
  double l2_bytes() const {
    const auto weight = [&](bool neighbours_share) {
      return kernel_.splits_in_cluster() ? 1.27 : neighbours_share ? 0.81 : 1;
    };
    const Grid cluster = config_.cluster;
    const GemmExtents& extents = choice_.setup.extents;
    const double step_bytes =
        m_ * a_bytes_ * across_ * straddling(traffic_.a_row_bytes) *
            weight(cluster.n == 1 && down_ == 1 && across_ > 1) +
        n_ * b_bytes_ * down_ * straddling(traffic_.b_row_bytes) * weight(neighbours_share_b());
    const i64 matrices = config_.grouping == Grouping::none ? extents.matrices() : 1;
    return step_bytes * static_cast<double>(extents.k) / tile_.k * static_cast<double>(matrices);
  }

  /// An operand costs more if several clusters read it. The last tiles' stores count as latency.
  double memory_bytes() const {
    const double groups = by_rows_ ? static_cast<double>(choice_.setup.extents.matrices()) : 0;
    // Memory is slower in the short rows of packed weights.
    const double shortness = kernel_.unpacks_a() ? 0.47 + 24.0 / a_bytes_ : 1;
    return traffic_.a_bytes * (across_ > 1 ? 1.13 : 1) * shortness +
           traffic_.b_bytes * (down_ > groups + 1 ? 1.13 : 1) +
           traffic_.c_bytes * (1 - 1 / rounds_ + added_matrices(traffic_.epilogue));
  }

  double pre_pass_latency_us() const {
    return kernel_.in_terms()                                               ? 1.46
           : is_integer(kernel_.format.b) && kernel_.format.a == Number::u4 ? 4.1
                                                                            : 1.43;
  }

  double start_us() const {
    const bool next_kernel_fits_beside =
        each_ < config_.blocks_per_processor || 2 * blocks_ <= processors_;
    return (kernel_.in_terms()    ? 0.49
            : kernel_.unpacks_a() ? 0.22
                                  : 0) +
           (kernel_.specialised() ? 1.69 : 2.4) + (config_.cluster.count() > 1 ? 0.04 : 0) +
           (!kernel_.specialised() && kernel_.format.windowed ? 1.3 : 0) -
           (next_kernel_fits_beside ? 0.3 : 0) + (tile_.m * a_bytes_ + tile_.n * b_bytes_) / 91'500;
  }

  /// L2 serves the requests for one line in turn, and TMA makes one for each row. That shows where
  /// the first blocks all read a small operand with short rows.
  double queueing_us() const {
    if (!kernel_.specialised() || kernel_.format.windowed) return 0;
    const double clusters = std::min(blocks_, processors_ * together_) / config_.cluster.count();
    const auto requests = [&](const OperandTile& tile, i64 pitch, double extent, double readers) {
      const auto depth = static_cast<double>(choice_.setup.extents.k);
      const double bytes = bits_in(tile.tiled) / 8.0,
                   box = bytes * (tile.k_major ? tile.depth : tile.rows),
                   row = pitch > 0 ? static_cast<double>(pitch)
                                   : std::max(bytes * (tile.k_major ? depth : extent), 16.0);
      return readers * (128 / std::min({box, row, 128.0}) - 1);
    };
    return 0.005 * std::max(requests(kernel_.a(), traffic_.a_row_bytes, m_,
                                     std::min(across_, clusters / down_)),
                            requests(kernel_.b(), traffic_.b_row_bytes, n_,
                                     std::min(down_, clusters / across_)));
  }

  double end_us() const {
    const double last_blocks =
        std::min<double>(blocks_, processors_ * config_.blocks_per_processor);
    double us = std::hypot(together_ * store_cycles() / cycles_per_us,
                           last_blocks * stored_bytes() / rate(4.27)) +
                (std::sqrt(together_) * cluster_sum_cycles() + epilogue_cycles()) / cycles_per_us;
    if (kernel_.splits_in_workspace()) {
      us += reduction_us(
          {choice_.setup.extents, choice_.setup.splits(), traffic_.output_row_major, kernel_.sum()},
          processors_);
    }
    // The sums of a split take a sector each.
    if (traffic_.c_scattered && choice_.setup.splits() > 1)
      us += m_ * n_ * static_cast<double>(choice_.setup.extents.matrices()) / rate(0.1);
    return us;
  }

  const TiledChoice& choice_;
  const TiledTraffic& traffic_;
  int processors_;
  const GemmGeometry& kernel_ = choice_.setup.geometry;
  const Config& config_ = kernel_.config;
  TileShape tile_{config_.tile.m, kernel_.columns(), config_.tile.k};
  bool by_rows_ = config_.grouping == Grouping::m;
  double own_strips_ = tile_.m / 16.0 / config_.waves.m;  ///< of 64 rows, for one warpgroup
  // Of one row in one step.
  double a_bytes_ = 1.0 * (kernel_.a().bytes() + kernel_.side().bytes()) / config_.tile.m;
  double b_bytes_ = 1.0 * kernel_.b().bytes() / config_.tile.n;
  double m_ = static_cast<double>(choice_.setup.extents.m);
  double n_ = static_cast<double>(choice_.setup.extents.n);
  double rows_ = std::min<double>(tile_.m, m_);  ///< of a tile that lie inside the problem
  double across_ = static_cast<double>(choice_.setup.clusters_across());
  double down_ = 0;
  double steps_ = 0;
  double blocks_ = 0;
  double each_ = 0;      ///< the tiles of the busiest processor
  double together_ = 0;  ///< those that it holds at once
  double rounds_ = 0;
};

}  // namespace

double overlapped(double first, double second, double sharpness) {
  return std::pow(std::pow(first, sharpness) + std::pow(second, sharpness), 1 / sharpness);
}

int added_matrices(const EpilogueForm& e) { return int{e.adds_output} + int{e.residual.present}; }

double cycles_of(const EpilogueForm& e) {
  // A special function takes a wave eight cycles.
  constexpr double of_activation[] = {0, 1, 2, 14, 18, 17};
  return of_activation[static_cast<int>(e.activation)] +
         3 * (int{e.column_scale.present} + int{e.column_bias.present}) + int{e.row_scale.present} +
         int{e.row_bias.present};
}

Estimate estimate(const TiledChoice& choice, const TiledTraffic& traffic,
                  const DeviceInfo& device) {
  return Model(choice, traffic, device.processors).estimate();
}

std::string to_string(const Estimate& e) {
  std::string words = fmt::format(
      "{:.2f} waves; overlapping {:.1f} us in a processor, {:.1f} in L2 and {:.1f} in memory; "
      "{:.1f} of latency",
      e.waves, e.processor_us, e.l2_us, e.memory_us, e.latency_us);
  return e.repack_us > 0 ? fmt::format("{}; {:.1f} of repacking", words, e.repack_us) : words;
}

}  // namespace heddle::planner

#include "planner/tiny_method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_ration.hpp"
#include "planner/kernel_text.hpp"
#include "planner/tiny_cost.hpp"

namespace heddle::planner {
namespace {

constexpr int most_unrolled = 2048;

std::string text_of(const StackShape& s) {
  constexpr std::array spacings = {"dense", "single", "strided"};
  return fmt::format(
      "StackShape{{.form = {}, .spacing = Spacing::{},\n"
      "               .lines = {}, .width = {}, .line_gap = {}, .matrix_gap = {}, .vector = {},\n"
      "               .grain = {}, .shifted = {}, .first_byte = {}}}",
      planner::text_of(s.form), spacings.at(static_cast<std::size_t>(s.spacing)), s.lines, s.width,
      s.line_gap, s.matrix_gap, s.vector, s.grain, s.shifted, s.first_byte);
}

std::string text_of(const TinyConfig& c) {
  return fmt::format(
      "TinyConfig{{.extents = {{{}, {}, {}}}, .atom = AtomKind::{}, .patch = {{{}, {}}},\n"
      "               .threads = {}, .products = {}, .nested = {}}}",
      c.extents.m, c.extents.n, c.extents.k, heddle::name_of(c.atom), c.patch.m, c.patch.n,
      c.threads, c.products, c.nested);
}

KernelSource source_of(const NormalGemm& g, const TinyLayout& layout) {
  const TileShape extents = layout.config.extents;
  return instantiate(fmt::format("heddle_tiny_gemm_{}_{}x{}x{}", heddle::name_of(g.a.number),
                                 extents.m, extents.n, extents.k),
                     "tiny_gemm", "TinyGemm",
                     fmt::format("{},\n    {},\n    {},\n    {},\n    {}", text_of(layout.config),
                                 text_of(layout.a), text_of(layout.b), text_of(layout.c),
                                 planner::text_of(epilogue_form(g))),
                     g.options->functor);
}

KernelRation& kernel_ration() {
  static auto& ration = *new KernelRation(512);
  return ration;
}

class TinyMethod : public Method {
 public:
  TinyMethod(const TinyConfig& config, const TinyEstimate& estimate)
      : config_(config), estimate_(estimate) {}

  std::string name() const override {
    return fmt::format("tiny-{}-{}x{}-t{}-p{}", heddle::name_of(config_.atom), config_.patch.m,
                       config_.patch.n, config_.threads, config_.products);
  }
  double estimate_us() const override { return estimate_.total_us; }
  std::string reason() const override { return to_string(estimate_); }

  void lower(const NormalGemm& piece, LaunchList& list) const override {
    const NormalGemm g = unfolded(piece);
    const TinyLayout layout = tiny_layout(g, config_);
    LaunchDraft<TinyArguments> draft;
    TinyArguments& arguments = draft.arguments;
    arguments.products = static_cast<int>(g.extents().matrices());
    arguments.batches = g.extents().batches();
    set_matrix(draft, arguments.a, g.a);
    set_matrix(draft, arguments.b, g.b);
    set_output(draft, g);
    KernelSource source = source_of(g, layout);
    kernel_ration().count(source.text);
    list.launches.push_back(
        draft.finish(std::move(source), {.blocks = ceil_div(arguments.products, config_.products),
                                         .threads = config_.threads,
                                         .shared_bytes = layout.shared_bytes,
                                         .starts_early = true}));
  }

 private:
  TinyConfig config_;
  TinyEstimate estimate_;
};

/// About 12 KiB of matrices, in a number that keeps the threads busy.
TinyLayout fill_block(const NormalGemm& g, AtomKind atom, Grid patch, Target target) {
  constexpr int block_bytes = 12 * 1024;
  TinyConfig config{.extents = {}, .atom = atom, .patch = patch, .threads = 128, .products = 1};
  const TinyLayout one = tiny_layout(g, config);
  int bytes = 0;
  for (const StackShape& s : {one.a, one.b, one.c})
    bytes += s.spacing == Spacing::single ? 0 : s.size() * bytes_of(s.form.number);
  // So few blocks then fit a processor that each needs more waves.
  if (bytes > 3 * block_bytes) config.threads *= 2;
  const int wanted = std::max(1, block_bytes / bytes);
  const int patches = one.patches(patch_shape(one, target));
  const int teams =
      config.threads / (config.atom == AtomKind::dlops ? 1 : describe(target).wave_size);
  const int rounds = std::max(1, (wanted * patches + teams / 2) / teams);
  config.products = std::clamp(rounds * teams / patches, 1, wanted * 3 / 2);
  return tiny_layout(g, config);
}

struct Weighed {
  TinyLayout layout;
  TinyEstimate cost;
};

/// The cheapest first.
std::vector<Weighed> layouts_of(const NormalGemm& g, AtomKind atom, const DeviceInfo& device) {
  const Target target = device.target.target;
  const int longest = atom == AtomKind::dlops ? 8 : 3, largest = atom == AtomKind::dlops ? 16 : 4;
  std::vector<Weighed> all;
  for (int m = 1; m <= std::min<i64>(longest, g.c.rows); ++m) {
    for (int n = 1; n <= std::min<i64>(longest, g.c.columns); ++n) {
      if (m * n > largest || m * n * g.k > most_unrolled) break;
      const TinyLayout layout = fill_block(g, atom, {m, n}, target);
      if (layout.shared_bytes <= std::min(describe(target).shared_bytes(), 96 * 1024))
        all.push_back({layout, estimate(layout, g.extents().matrices(), epilogue_form(g), device)});
    }
  }
  std::ranges::stable_sort(all, {}, [](const Weighed& each) { return each.cost.total_us; });
  return all;
}

}  // namespace

void offer_tiny(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                Offers& offers) {
  // Each shape has a kernel of its own. The planner compiles one only for a worthwhile saving,
  // since a caller's shapes may change from call to call.
  constexpr double least_saving_us = 5;
  constexpr i64 fewest_products = 256, longest_side = 256;
  if (options.tile || piece.options->grouping != Grouping::none || piece.k == 0 ||
      piece.coding != Coding::none || piece.has_windows() ||
      (bits_in(piece.a.number) != 16 && piece.a.number != Number::f32))
    return;
  const NormalGemm g = unfolded(piece);
  const GemmExtents e = g.extents();
  if (e.matrices() < fewest_products || std::max(e.m, e.n) > longest_side || e.k > most_unrolled)
    return;
  double to_beat_us = std::numeric_limits<double>::infinity();
  for (const auto& method : offers.methods) {
    if (offers.breadth == Breadth::staples)
      to_beat_us = std::min(to_beat_us, method->estimate_us() - least_saving_us);
  }

  const Target target = device.target.target;
  for (const AtomKind atom : {AtomKind::dlops, AtomKind::mma, AtomKind::mfma, AtomKind::wmma}) {
    if (!has_atom(target, g.a.number, atom) ||
        (options.atom != AtomKind::automatic && options.atom != atom))
      continue;
    for (const Weighed& each : layouts_of(g, atom, device)) {
      if (each.cost.total_us < to_beat_us &&
          (offers.breadth == Breadth::all ||
           kernel_ration().allows([&] { return source_of(g, each.layout).text; })))
        offers.methods.push_back(std::make_unique<TinyMethod>(each.layout.config, each.cost));
      // A stored name must open whichever layout the cost model now prefers.
      if (offers.sought.empty()) break;
    }
  }
}

}  // namespace heddle::planner

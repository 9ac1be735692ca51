#include "planner/thin_method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_text.hpp"
#include "planner/partial_sums.hpp"
#include "planner/thin_cost.hpp"

namespace heddle::planner {
namespace {

class ThinMethod : public Method {
 public:
  ThinMethod(const ThinLayout& layout, const ThinProblem& problem, const DeviceInfo& device)
      : layout_(layout),
        estimate_(problem.estimate(layout, device.processors)),
        target_(device.target.target),
        processors_(device.processors) {}

  std::string name() const override {
    const TileShape patch = layout_.patch;
    return fmt::format("thin-{}x{}-k{}-l{}-r{}{}", patch.m, patch.n, patch.k,
                       1 << layout_.team_bits, 1 << layout_.spacing_bits,
                       layout_.splits > 1 ? fmt::format("-split{}w", layout_.splits) : "");
  }
  double estimate_us() const override { return estimate_.total_us(); }
  std::string reason() const override { return to_string(estimate_); }

  void lower(const NormalGemm& piece, LaunchList& list) const override {
    const ThinProblem problem(piece);
    if (layout_.splits == 1)
      return list.launches.push_back(multiplication(problem, piece, piece.c.form()));
    const Partials partials = problem.partials(layout_.splits);
    const Address sums = WorkspaceCursor(list).take(partials.bytes());
    const GemmOptions no_epilogue;
    NormalGemm bare = piece;
    for (Matrix* term : bare.tall_matrices()) *term = {};
    bare.a = piece.a;
    bare.options = &no_epilogue;
    bare.c = matrix_of(partials, sums);
    bare.c.batch_strides[2] = partials.split_stride();
    list.launches.push_back(multiplication(problem, bare, form_of(partials)));
    list.launches.push_back(reduction(piece, partials, sums));
  }

 private:
  /// `g` is the piece with the output and the epilogue of this launch.
  Launch multiplication(const ThinProblem& problem, const NormalGemm& g, MatrixForm c) const {
    const TileShape patch = layout_.patch;
    LaunchDraft<WithWindows<ThinArguments>> draft;
    ThinArguments& arguments = draft.arguments;
    arguments.launch = problem.launch(layout_);
    arguments.launch.output_aligned =
        g.c.operand(g.extents()).store_length() >= problem.line_length(patch);
    arguments.k = static_cast<int>(g.k);
    arguments.split_depth = static_cast<int>(std::min(problem.split_depth(layout_), g.k));
    set_matrix(draft, arguments.a, g.a);
    set_matrix(draft, arguments.b, g.b);
    set_output(draft, g);

    LaunchShape shape = shape_of(arguments.launch);
    if (layout_.team_bits > 0 && layout_.team_bits + layout_.spacing_bits > 5)
      shape.shared_bytes = shape.threads * patch.m * patch.n * bytes_of(sum_of(g.a.number));
    const Alignment align = problem.alignment(patch);
    return finish(
        draft, g, g.has_windows(),
        instantiate(
            fmt::format("heddle_thin_gemm_{}_{}x{}", heddle::name_of(g.a.number), patch.m, patch.n),
            "thin_gemm", "ThinGemm",
            fmt::format("TileShape{{{}, {}, {}}}, {}, Alignment{{{}, {}}},\n    {},\n    {},\n    "
                        "{},\n    {}",
                        patch.m, patch.n, patch.k, problem.in_flight(layout_), align.a, align.b,
                        text_of(g.a.form()), text_of(g.b.form()), text_of(c),
                        text_of(epilogue_form(g))),
            g.options->functor),
        spread_evenly(shape, target_, processors_, 3));
  }

  ThinLayout layout_;
  ThinProblem::Estimate estimate_;
  Target target_;
  int processors_;
};

/// Matrix cores keep what gives them work, and what they multiply in a format of their own.
bool suits(const NormalGemm& g, const PlanOptions& options) {
  constexpr i64 thickest = 8;
  return !options.tile &&
         (options.atom == AtomKind::automatic || options.atom == AtomKind::dlops) && g.k > 0 &&
         g.options->grouping == Grouping::none && g.coding == Coding::none &&
         bits_in(g.a.number) >= 16 && g.a.number == g.b.number &&
         (std::min({g.c.rows, g.c.columns, g.k}) <= thickest || g.a.number == Number::f32 ||
          g.has_windows());
}

int covering(i64 extent, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<u64>(std::min<i64>(extent, most))));
}

/// A line of a patch is at most one vector of the output, or of the partial sums.
std::vector<TileShape> patches_of(const NormalGemm& g, const ThinProblem& problem) {
  const auto sides = [&](i64 extent, bool along_lines) {
    const int most = along_lines ? per_16_bytes(g.c.number) : 8;
    return std::set<int>{1, covering(extent, std::min(most, 4)), covering(extent, most)};
  };
  const int depth = g.k <= 4 ? covering(g.k, 4) : problem.depth_vector();
  std::vector<TileShape> patches;
  for (const int m : sides(g.c.rows, !problem.row_major())) {
    for (const int n : sides(g.c.columns, problem.row_major())) {
      if (m * n * bytes_of(sum_of(g.a.number)) <= 128 &&
          problem.load_registers({m, n, depth}) <= (g.has_windows() ? 32 : 64))
        patches.push_back({m, n, depth});
    }
  }
  return patches;
}

std::vector<ThinLayout> layouts_of(TileShape patch, const NormalGemm& g, const ThinProblem& problem,
                                   int processors) {
  constexpr int block_bits = std::countr_zero(unsigned{TeamLaunch::threads});
  const GemmExtents& e = problem.extents();
  const i64 patches = problem.patches(patch);
  const bool can_split = g.batch.size() < 3 && !g.partial &&
                         problem.line_length(patch) <= problem.partials(1).per_vector();
  std::vector<ThinLayout> layouts;
  for (int team = 0; team <= block_bits && (team == 0 || patch.k << (team - 1) < e.k) &&
                     patches << team <= max_extent;
       ++team) {
    const int room = team == 0 ? 0 : block_bits - team;
    const i64 steps = ceil_div(e.k, patch.k << team);
    // Enough threads to fill the chip, each with a few loads. No split is empty.
    const i64 wanted = std::min(processors * i64{512} / (patches << team), steps / 4);
    const auto splits =
        static_cast<int>(can_split && wanted > 1 ? ceil_div(steps, ceil_div(steps, wanted)) : 1);
    for (const int spacing : std::set{0, std::min(room, 2), room}) {
      layouts.push_back({patch, team, spacing});
      if (splits > 1) layouts.push_back({patch, team, spacing, splits});
    }
  }
  return layouts;
}

}  // namespace

void offer_thin(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                Offers& offers) {
  if (!suits(piece, options)) return;
  const ThinProblem problem(piece);
  for (const TileShape patch : patches_of(piece, problem)) {
    Methods methods;
    for (const ThinLayout& layout : layouts_of(patch, piece, problem, device.processors))
      methods.push_back(std::make_unique<ThinMethod>(layout, problem, device));
    // The layouts of one patch are much alike, and would crowd the tuner's list.
    if (offers.sought.empty()) {
      std::ranges::stable_sort(methods, {}, &Method::estimate_us);
      methods.resize(std::min<std::size_t>(methods.size(), offers.breadth == Breadth::all ? 3 : 1));
    }
    std::ranges::move(methods, std::back_inserter(offers.methods));
  }
}

}  // namespace heddle::planner

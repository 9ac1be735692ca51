#include "planner/tiled_method.hpp"

#include <fmt/core.h>

#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_text.hpp"
#include "planner/partial_sums.hpp"

namespace heddle::planner {
namespace {

MatrixForm form_of(const Matrix& operand, const Matrix& side) {
  return {operand.number, operand.unit(), operand.window_form, side.window_form};
}

/// The cluster, the columns and the number of splits are arguments: one kernel serves them all.
KernelSource source_of(const GemmGeometry& geometry, const NormalGemm& g, MatrixForm c,
                       const EpilogueForm& epilogue, std::string_view functor) {
  Config config = geometry.config;
  if (config.split > 1) config.split = 8;
  if (config.columns != 0) config.columns = config.tile.n;
  config.cluster = {1, 1};
  if (geometry.splits_in_workspace()) config.align.c = 0;
  const TileShape tile = config.tile;
  return instantiate(fmt::format("heddle_gemm_{}_{}_{}x{}x{}", heddle::name_of(g.a.number),
                                 heddle::name_of(config.atom), tile.m, tile.n, tile.k),
                     "strided_gemm", "StridedGemm",
                     fmt::format("{},\n    {},\n    {},\n    {},\n    {},\n    {}", text_of(config),
                                 text_of(form_of(g.a, g.a_side)), text_of(form_of(g.b, g.b_side)),
                                 text_of(c), text_of(g.coding_form()), text_of(epilogue)),
                     functor);
}

}  // namespace

std::string TiledMethod::name() const {
  const GemmGeometry& geometry = choice_.setup.geometry;
  const Config& c = geometry.config;
  std::string name = fmt::format("{}-{}-{}x{}x{}-w{}x{}-s{}-b{}", heddle::name_of(c.atom),
                                 name_of(c.loader), c.tile.m, c.tile.n, c.tile.k, c.waves.m,
                                 c.waves.n, c.stages, c.blocks_per_processor);
  if (c.atom == AtomKind::mfma) name += fmt::format("-i{}", c.mfma_side);
  if (!geometry.specialised()) name += fmt::format("-a{}x{}", c.align.a, c.align.b);
  if (geometry.columns() < c.tile.n) name += fmt::format("-n{}", c.columns);
  if (c.cluster.count() > 1) name += fmt::format("-c{}x{}", c.cluster.m, c.cluster.n);
  if (c.split > 1)
    name += fmt::format("-split{}{}", c.split, geometry.splits_in_cluster() ? 'c' : 'w');
  return name + name_of(choice_.preparation);
}

std::string name_of(const Preparation& how) {
  std::string name = how.exchanged ? "-t" : "";
  if (how.repacks_a || how.repacks_b)
    name += fmt::format("-repack{}{}", how.repacks_a ? "A" : "", how.repacks_b ? "B" : "");
  return name;
}

void TiledMethod::lower(const NormalGemm& piece, LaunchList& list) const {
  NormalGemm g = oriented(piece, choice_.preparation);
  const GemmSetup setup{choice_.setup.geometry, g.extents()};
  WorkspaceCursor workspace(list);
  prepare(g, choice_.preparation, processors_, workspace, list);

  LaunchDraft<WithWindows<StridedGemmArguments>> draft;
  StridedGemmArguments& arguments = draft.arguments;
  const StridedOperands operands = g.operands();
  const bool partial = setup.geometry.splits_in_workspace();
  arguments.launch = setup.launch(
      operands, partial || store_length(g) >= setup.geometry.store_length(), processors_);
  if (setup.geometry.specialised()) {
    draft.bind(arguments.launch.a.map, g.a.address, setup.map_of_a(operands.a));
    draft.bind(arguments.launch.b.map, g.b.address, setup.map_of_b(operands.b));
    if (setup.geometry.has_side_tile())
      draft.bind(arguments.launch.side.map, g.a_side.address, setup.map_of_side(operands.side));
  }
  set_matrix(draft, arguments.a, g.a);
  set_matrix(draft, arguments.b, g.b);
  set_matrix(draft, arguments.a_side, g.a_side);
  set_matrix(draft, arguments.b_side, g.b_side);
  if (g.options->grouping != Grouping::none)
    draft.bind(arguments.launch.schedule.group_sizes, {Slot::group_sizes});
  const auto multiply = [&](MatrixForm c, const EpilogueForm& epilogue, std::string_view functor) {
    list.launches.push_back(
        finish(draft, g, has_windows(form_of(g.a, g.a_side), form_of(g.b, g.b_side), c, epilogue),
               source_of(setup.geometry, g, c, epilogue, functor), setup.shape(processors_)));
  };
  if (!partial) {
    set_output(draft, g);
    EpilogueForm epilogue = epilogue_form(g);
    epilogue.staged = can_stage(g) && setup.geometry.holds_output();
    return multiply(g.c.form(), epilogue, g.options->functor);
  }
  const Partials partials{setup.extents, setup.splits(), g.c.unit() != UnitStride::row,
                          setup.geometry.sum()};
  const Address sums = workspace.take(partials.bytes());
  set_matrix(draft, arguments.c, matrix_of(partials, sums));
  arguments.split_stride = partials.split_stride();
  multiply(form_of(partials), {}, {});
  list.launches.push_back(reduction(g, partials, sums));
}

}  // namespace heddle::planner

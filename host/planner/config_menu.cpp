#include "planner/config_menu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "heddle/kernel/gemm_defaults.hpp"
#include "heddle/kernel/gemm_rules.hpp"

namespace heddle::planner {
namespace {

enum class Split { none, workspace, cluster };
enum class Sides { given, exchanged, both };

/// Tiles here are for 16-bit inputs. Others get a depth of about as many bytes.
struct Kernel {
  TileShape tile;
  int blocks = 0;  ///< for each processor; zero for as many as fit
  Split split = Split::none;
  Sides sides = Sides::both;
};

using enum Split;
using enum Sides;

// Each staple may cost a user one compilation, so they are few.
// clang-format off
constexpr Kernel hopper_staples[] = {
    {{128, 256, 64}, 1, none, given},
    {{128, 192, 64}, 1, none, given},
    {{192, 128, 64}, 1, none, given},
    {{128, 128, 64}, 1, none, both},
    {{128, 64, 64}, 1, none, given},
    {{64, 128, 64}, 1, none, given},
    {{64, 64, 128}, 1, none, given},
    {{64, 64, 64}, 2, none, given},
    {{64, 32, 128}, 1, none, exchanged},
    {{64, 16, 128}, 1, none, exchanged},
    {{64, 64, 64}, 2, cluster, exchanged},
    {{64, 16, 128}, 2, cluster, exchanged},
    {{128, 192, 64}, 1, workspace, exchanged},
    {{128, 128, 64}, 1, workspace, given},
    {{64, 64, 128}, 1, workspace, both}};

// For a K of at most 64 bytes. One block for each processor lets a cluster share the small operand.
constexpr Kernel shallow_staples[] = {
    {{256, 64, 32}, 1, none, given},
    {{128, 128, 32}, 1, none, given},
    {{64, 64, 32}, 1, none, given}};

// A warpgroup that unpacks its operand waits for each step, so the steps are deeper.
constexpr Kernel unpacking_staples[] = {
    {{128, 192, 128}, 1, none},
    {{128, 128, 128}, 1, none},
    {{128, 64, 256}, 1, none},
    {{64, 32, 256}, 2, none},
    {{64, 8, 256}, 2, none},
    {{128, 128, 128}, 1, cluster},
    {{64, 64, 128}, 2, cluster},
    {{64, 32, 256}, 2, cluster},
    {{64, 8, 256}, 2, cluster},
    {{128, 192, 128}, 1, workspace},
    {{128, 64, 128}, 2, workspace},
    {{64, 32, 256}, 2, workspace}};
// These stand in for the tiles that have no room for promoted sums, or for those of f64.
constexpr Kernel crowded_staples[] = {
    {{256, 64, 64}, 1, none, given},
    {{128, 128, 64}, 1, cluster, given}};

// mma and FMA cannot narrow a tile, and f32 and f64 pay for each empty column.
constexpr Kernel narrow_staples[] = {
    {{128, 96, 64}, 0, none},
    {{128, 96, 64}, 0, workspace},
    {{128, 32, 64}, 0, none},
    {{128, 128, 64}, 0, none, exchanged},
    {{128, 128, 64}, 0, workspace, given},
    {{32, 64, 64}, 2, none, both},
    {{32, 64, 64}, 0, workspace, exchanged}};

// wgmma behind the predicated copy has room for only two stages of the deeper tile.
constexpr Kernel copying_staples[] = {
    {{256, 128, 32}, 1, none, exchanged},
    {{128, 256, 32}, 1, none, exchanged}};
// A warpgroup that splits f32 starts each step without a product under way.
constexpr Kernel splitting_staples[] = {
    {{128, 128, 128}, 1, none},
    {{128, 64, 128}, 1, none},
    {{64, 64, 128}, 2, none},
    {{64, 64, 64}, 2, cluster},
    {{128, 128, 128}, 1, workspace}};
// Convolutions often have few filters, and taps of few channels.
constexpr Kernel window_staples[] = {
    {{256, 64, 64}, 1, none, given},
    {{256, 64, 32}, 1, none, given},
    {{128, 128, 32}, 1, none, given},
    {{256, 16, 64}, 1, none, given},
    {{64, 256, 64}, 1, none, exchanged},
    {{128, 256, 64}, 1, none, exchanged},
    {{128, 192, 64}, 1, none, exchanged},
    {{192, 64, 64}, 1, workspace, exchanged},
    {{128, 256, 64}, 1, workspace, given}};
constexpr Kernel gathering_staples[] = {
    {{256, 64, 32}, 0, none, given},
    {{128, 32, 64}, 0, none, given},
    {{64, 64, 32}, 0, none, given},
    {{64, 128, 32}, 0, none, exchanged},
    {{64, 256, 32}, 0, workspace, given}};

constexpr Kernel widest_staple[] = {{{256, 256, 32}, 0, none, given}};
constexpr Kernel other_staples[] = {
    {{128, 256, 64}, 0, none, given},
    {{128, 128, 32}, 0, none, given},
    {{128, 64, 32}, 0, none, given},
    {{128, 64, 64}, 0, none, given},
    {{64, 64, 64}, 0, none, given},
    {{32, 64, 64}, 0, none, given},
    {{64, 16, 64}, 0, none, both},
    {{64, 64, 64}, 0, cluster, given},
    {{32, 64, 64}, 0, cluster, given},
    {{128, 128, 32}, 0, workspace, given},
    {{64, 64, 64}, 0, workspace, given},
    {{32, 64, 64}, 0, workspace, given},
    {{64, 16, 64}, 0, workspace, exchanged}};
// clang-format on

constexpr TileShape common_tiles[] = {
    {64, 64, 32},   {64, 64, 64},   {64, 128, 32},  {128, 64, 32},  {128, 64, 64}, {256, 64, 32},
    {128, 128, 32}, {128, 128, 64}, {128, 256, 64}, {256, 128, 64}, {64, 16, 64}};
constexpr TileShape hopper_tiles[] = {{128, 192, 64}, {192, 128, 64}, {64, 256, 64}, {64, 192, 64},
                                      {64, 128, 64},  {128, 96, 64},  {64, 64, 128}, {64, 32, 64},
                                      {64, 32, 128},  {64, 16, 128},  {64, 8, 128}};
constexpr TileShape deep_tiles[] = {
    {256, 128, 128}, {192, 128, 128}, {128, 192, 128}, {128, 128, 128}, {128, 64, 128},
    {128, 64, 256},  {128, 32, 128},  {128, 32, 256},  {128, 16, 128},  {64, 32, 256},
    {64, 16, 256},   {64, 8, 256},    {256, 64, 128}};
constexpr TileShape other_tiles[] = {{128, 256, 32}, {64, 128, 64}, {128, 32, 64}, {256, 256, 32},
                                     {256, 128, 32}, {32, 32, 64},  {32, 64, 64},  {128, 96, 64}};

constexpr int most_blocks = 4;

bool on_hopper_path(const Config& base) {
  return base.atom == AtomKind::wgmma && base.loader == LoaderKind::tma;
}

GemmOperands operands_of(const MenuRequest& request) {
  return complete(request.base, request.target, request.format);
}

std::vector<Kernel> every_kernel(const MenuRequest& request) {
  std::vector<Kernel> kernels;
  const auto add = [&](std::span<const TileShape> tiles) {
    for (const TileShape& tile : tiles) {
      for (int blocks = 1; blocks <= most_blocks; ++blocks) {
        for (const Split split : {none, workspace, cluster})
          kernels.push_back({tile, blocks, split});
      }
    }
  };
  if (request.tile) {
    add({&*request.tile, 1});
  } else {
    add(common_tiles);
    on_hopper_path(request.base) ? add(hopper_tiles) : add(other_tiles);
    if (on_hopper_path(request.base) && !operands_of(request).plain()) add(deep_tiles);
  }
  return kernels;
}

GemmGeometry geometry_of(const Kernel& kernel, const MenuRequest& request) {
  Config config = request.base;
  config.tile = kernel.tile;
  config.cluster = {1, 1};
  config.split = kernel.split == none ? 1 : 2;
  config.reduction = kernel.split == cluster ? Reduction::cluster : Reduction::workspace;
  if (!request.tile)
    config.tile.k = complete(config, request.target, request.format).depth_like(kernel.tile.k);
  for (config.blocks_per_processor = kernel.blocks == 0 ? most_blocks : kernel.blocks;;
       --config.blocks_per_processor) {
    GemmGeometry geometry = complete(config, request.target, request.format);
    if (geometry.can_narrow() && config.tile.n > 16) geometry.config.columns = config.tile.n;
    if (config.blocks_per_processor <= std::max(kernel.blocks, 1) ||
        flaw_of(geometry) == ConfigFlaw::none)
      return geometry;
  }
}

std::vector<GemmGeometry> make_menu(const MenuRequest& request) {
  std::vector<GemmGeometry> menu;
  const Coding coding = request.format.coding.kind;
  const bool one_sided = coding == Coding::sparse || coding == Coding::group_scales;
  const auto add = [&](std::span<const Kernel> kernels) {
    for (const Kernel& kernel : kernels) {
      if (!one_sided && kernel.sides == (request.exchanged ? given : exchanged)) continue;
      if (!request.sought.empty() &&
          request.sought.find(fmt::format("-{}x{}x", kernel.tile.m, kernel.tile.n)) ==
              std::string_view::npos)
        continue;
      const GemmGeometry geometry = geometry_of(kernel, request);
      // Two tiles may round to one depth.
      if (std::ranges::find(menu, geometry.config, &GemmGeometry::config) == menu.end())
        menu.push_back(geometry);
    }
  };
  if (request.breadth == Breadth::staples && !request.tile) {
    const GemmOperands operands = operands_of(request);
    !on_hopper_path(request.base) ? add(other_staples)
    : operands.splits_a()         ? add(splitting_staples)
    : operands.unpacks_a()        ? add(unpacking_staples)
                                  : add(hopper_staples);
    if (request.base.loader == LoaderKind::tma &&
        ((operands.promotes() && !operands.splits_a()) || operands.sum() == Number::f64))
      add(crowded_staples);
    if (request.base.loader == LoaderKind::tma && !request.format.windowed && request.shallow)
      add(shallow_staples);
    if (request.base.atom != AtomKind::wgmma && bits_in(operands.multiplied()) >= 32)
      add(narrow_staples);
    if (request.format.windowed && !operands.promotes())
      on_hopper_path(request.base) ? add(window_staples) : add(gathering_staples);
    if (request.base.atom == AtomKind::wgmma && !on_hopper_path(request.base) && operands.plain())
      add(copying_staples);
    // Its sums leave too few registers for anything but a plain GEMM with MFMA.
    if (request.base.atom == AtomKind::mfma && request.base.grouping == Grouping::none)
      add(widest_staple);
    return menu;
  }
  add(every_kernel(request));
  if (request.format.windowed && !request.tile)
    on_hopper_path(request.base) ? add(window_staples) : add(gathering_staples);
  if (request.base.atom == AtomKind::mfma && request.base.mfma_side == 16) {
    MenuRequest wide = request;
    wide.base.mfma_side = 32;
    std::ranges::copy(make_menu(wide), std::back_inserter(menu));
  }
  return menu;
}

}  // namespace

std::vector<GemmGeometry> config_menu(const MenuRequest& request) {
  if (request.breadth != Breadth::staples || request.tile || !request.sought.empty())
    return make_menu(request);
  // Making the staples would be up to half of the time of planning, and they suit any extents.
  using Menu = std::pair<MenuRequest, std::vector<GemmGeometry>>;
  constexpr std::size_t most_kept = 256;
  thread_local std::vector<Menu> kept;
  const auto found = std::ranges::find(kept, request, &Menu::first);
  if (found != kept.end()) return found->second;
  if (kept.size() == most_kept) kept.clear();
  return kept.emplace_back(request, make_menu(request)).second;
}

}  // namespace heddle::planner

#include "planner/config_menu.hpp"

#include <algorithm>
#include <set>

#include "heddle/kernel/gemm_defaults.hpp"
#include "heddle/kernel/gemm_rules.hpp"

namespace heddle::planner {
namespace {

/// For 16-bit inputs; f32 has half the depth.
std::vector<TileShape> tiles_for(const Config& base) {
  std::vector<TileShape> tiles = {{64, 64, 32},   {64, 64, 64},   {64, 128, 32},
                                  {128, 64, 32},  {128, 64, 64},  {256, 64, 32},
                                  {128, 128, 32}, {128, 128, 64}, {128, 256, 64}};
  if (base.atom == AtomKind::wgmma && base.loader == LoaderKind::tma) {
    tiles.insert(tiles.end(),
                 {{256, 128, 64}, {128, 224, 64}, {128, 192, 64}, {128, 160, 64}, {128, 144, 64},
                  {128, 112, 64}, {128, 96, 64},  {64, 256, 64},  {64, 128, 64},  {128, 32, 64},
                  {192, 128, 64}, {64, 192, 64},  {64, 96, 64},   {64, 8, 64},    {128, 16, 64},
                  {64, 64, 128},  {64, 32, 64},   {64, 32, 128},  {64, 16, 64},   {64, 16, 128},
                  {64, 8, 128},   {64, 48, 64}});
  } else {
    tiles.insert(
        tiles.end(),
        {{256, 256, 32}, {256, 128, 32}, {256, 128, 64}, {32, 32, 64}, {32, 64, 64}, {64, 16, 64}});
  }
  return tiles;
}

/// Numbers of splits that about fill the processors once or twice.
std::set<int> workspace_splits(const GemmSetup& setup, int processors) {
  std::set<int> splits;
  for (const int rounds : {1, 2}) {
    splits.insert(static_cast<int>(
        std::min(rounds * processors * setup.geometry.config.blocks_per_processor / setup.units(),
                 setup.steps() / 4)));
  }
  splits.insert(static_cast<int>(std::min(processors / setup.units(), setup.steps() / 4)));
  std::erase_if(splits, [](int count) { return count < 2; });
  return splits;
}

}  // namespace

std::vector<GemmGeometry> config_menu(const Config& base, const GemmFormat& format,
                                      const GemmExtents& extents,
                                      const std::optional<TileShape>& tile,
                                      const DeviceInfo& device) {
  std::vector<TileShape> tiles = tiles_for(base);
  for (TileShape& shape : tiles) shape.k = shape.k * 2 / bytes_of(format.input);
  if (tile) tiles = {*tile};

  std::vector<GemmGeometry> menu;
  const auto offer = [&](const Config& config) {
    return menu.emplace_back(complete(config, device.target.target, format));
  };
  const bool tma = base.loader == LoaderKind::tma;
  for (const TileShape& shape : tiles) {
    for (const int blocks : {1, 2, 3, 4}) {
      Config config = base;
      config.tile = shape;
      config.blocks_per_processor = blocks;
      config.cluster = {1, 1};
      const GemmSetup whole{offer(config), extents};
      if (flaw_of(whole.geometry) != ConfigFlaw::none) break;
      if (base.atom == AtomKind::mfma) {
        Config wide = config;
        wide.mfma_side = 32;
        offer(wide);
      }
      for (const Grid cluster : {Grid{2, 1}, Grid{1, 2}, Grid{2, 2}}) {
        Config paired = config;
        paired.cluster = cluster;
        if (cluster.m == 2 &&
            !(whole.clusters_down() > 1 && base.grouping == Grouping::none && shape.n >= 64))
          continue;
        if (cluster.n == 2 && !(whole.clusters_across() > 1)) continue;
        if (!tma || blocks > 2) continue;
        const GemmSetup s{complete(paired, device.target.target, format), extents};
        const int room = cluster.count() == 4 ? 30 : 66;
        if (cluster.count() == 4 && (s.units() > 30 || blocks > 1)) continue;
        offer(paired);
        paired.split = static_cast<int>(std::min(room / s.units(), s.steps() / 4));
        if (paired.split > 1 && blocks == 1 && base.grouping == Grouping::none) offer(paired);
      }
      if (base.grouping != Grouping::none) continue;
      for (const int splits : workspace_splits(whole, device.processors)) {
        config.split = splits;
        offer(config);
      }
      config.reduction = Reduction::cluster;
      for (const int splits : {2, 3, 4, 5, 6, 7, 8}) {
        config.split = splits;
        if (tma && whole.units() * splits <= 4 * device.processors && whole.steps() >= splits)
          offer(config);
      }
    }
  }
  return menu;
}

}  // namespace heddle::planner

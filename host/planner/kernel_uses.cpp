#include "planner/kernel_uses.hpp"

#include <algorithm>
#include <set>

#include "heddle/kernel/gemm_rules.hpp"

namespace heddle::planner {
namespace {

/// Numbers of splits that about fill the processors. One stands for a kernel that does not split.
std::set<int> split_counts(GemmSetup setup, int processors) {
  const GemmGeometry kernel = setup.geometry;
  const int resident = kernel.config.blocks_per_processor;
  if (kernel.config.split == 1) return {1};
  setup.geometry.config.split = 1;
  std::set<int> counts;
  if (kernel.splits_in_cluster()) {
    for (int count = 2; count <= std::min<i64>(8, setup.steps()); ++count) {
      if (setup.units() <= 2 * cluster_room(processors, count, resident)) counts.insert(count);
    }
    return counts;
  }
  const int room = cluster_room(processors, kernel.config.cluster.count(), 1);
  for (const int each : {1, resident, 2 * resident}) {
    const i64 count = std::min(each * room / setup.units(), setup.steps() / 2);
    if (count > 1) counts.insert(static_cast<int>(count));
  }
  return counts;
}

/// Whether the cluster is legal, and each of its blocks has a tile.
bool suits(Grid cluster, const GemmSetup& alone) {
  GemmGeometry together = alone.geometry;
  together.config.cluster = cluster;
  return cluster.count() == 1 ||
         (alone.clusters_down() >= cluster.m && alone.clusters_across() >= cluster.n &&
          together.config.blocks_per_processor == 1 &&
          (cluster.m == 1 || together.config.grouping == Grouping::none) &&
          flaw_of(together) == ConfigFlaw::none);
}

}  // namespace

std::vector<GemmSetup> uses_of(const GemmSetup& kernel, int processors) {
  std::vector<GemmSetup> uses;
  for (int narrowed = 0; narrowed < kernel.geometry.widths(); ++narrowed) {
    GemmSetup alone = kernel;
    alone.geometry.config.columns -= 16 * narrowed;
    const bool next_is_as_good =
        narrowed > 0 && narrowed + 1 < kernel.geometry.widths() &&
        ceil_div(kernel.extents.n, alone.geometry.columns() - 16) == alone.clusters_across();
    if (next_is_as_good) continue;
    for (const Grid cluster :
         {Grid{1, 1}, Grid{1, 2}, Grid{2, 1}, Grid{2, 2}, Grid{1, 4}, Grid{4, 1}}) {
      if (!suits(cluster, alone)) continue;
      GemmSetup use = alone;
      use.geometry.config.cluster = cluster;
      for (const int count : split_counts(use, processors)) {
        use.geometry.config.split = count;
        uses.push_back(use);
      }
    }
  }
  return uses;
}

}  // namespace heddle::planner

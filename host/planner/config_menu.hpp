// The configs that the planner weighs.
#pragma once

#include <vector>

#include "heddle/gemm.hpp"
#include "heddle/op/gemm_setup.hpp"

namespace heddle::planner {

/// Variants of `base`, which has its atom, loader, alignment and options. They may have flaws.
std::vector<GemmGeometry> config_menu(const Config& base, const GemmFormat& format,
                                      const GemmExtents& extents,
                                      const std::optional<TileShape>& tile,
                                      const DeviceInfo& device);

}  // namespace heddle::planner

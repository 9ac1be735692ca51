// The kernels that the planner weighs.
#pragma once

#include <vector>

#include "heddle/gemm.hpp"
#include "heddle/op/gemm_setup.hpp"
#include "planner/method.hpp"

namespace heddle::planner {

struct MenuRequest {
  Config base;  ///< with its atom, loader, alignment and options
  GemmFormat format;
  Target target = Target::sm_90a;
  bool exchanged = false;
  Breadth breadth = Breadth::staples;
  std::optional<TileShape> tile;
  bool shallow = false;     ///< K has at most 64 bytes
  std::string_view sought;  ///< as in Offers

  bool operator==(const MenuRequest&) const = default;
};

/// One config for each kernel. Some may have flaws.
std::vector<GemmGeometry> config_menu(const MenuRequest& request);

}  // namespace heddle::planner

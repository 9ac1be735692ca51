// The ways to put one kernel to a problem: its width, cluster and number of splits.
#pragma once

#include <vector>

#include "heddle/op/gemm_setup.hpp"

namespace heddle::planner {

/// Those worth weighing, for a kernel that has no flaw.
std::vector<GemmSetup> uses_of(const GemmSetup& kernel, int processors);

}  // namespace heddle::planner

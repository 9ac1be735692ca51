// Backward-weight of narrow groups, several as one, which fills a GEMM's tiles. The products
// between different groups are dropped. The other passes would multiply those by zeros, and so
// spread an Inf.
#pragma once

#include "conv/pieces.hpp"

namespace heddle::planner {

/// As many as make a pixel of 128 bytes at most, or 1. Groups that were joined give 1.
int groups_to_join(const PlacedConv& conv);

/// The gradient then lies in the workspace. Returns the copy that takes each group's own from it.
Copy join_groups(PlacedConv& conv, int count, LaunchList& list);

}  // namespace heddle::planner

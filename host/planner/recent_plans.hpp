// The plans that one-call GEMMs keep.
#pragma once

namespace heddle::planner {

/// Makes later calls plan anew, as they must once a tuned choice has been saved.
void forget_recent_plans();

}  // namespace heddle::planner

// The partial sums of a K that is split in the workspace.
#pragma once

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

/// Those of the first split.
Matrix matrix_of(const Partials& partials, const Address& address);
MatrixForm form_of(const Partials& partials);

/// The launch that adds them up, and finishes them into the output.
Launch reduction(const NormalGemm& g, const Partials& partials, const Address& address);
/// What that adds to a plan's time.
double reduction_us(const Partials& partials, int processors);

}  // namespace heddle::planner

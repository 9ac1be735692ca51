// The pre-pass of u4 times u4.
#pragma once

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

bool can_sum_rows(const NormalGemm& g, bool unpacks_a, bool unpacks_b);

/// Unpacks operands to i8 less their zero points, and makes the sides the records of their rows.
/// Beside an unpacked b, a keeps its zero points instead. With both unpacked, or with no zero
/// points, there are no records. a is never unpacked alone.
void lower_row_sums(NormalGemm& g, bool unpacks_a, bool unpacks_b, Target target,
                    WorkspaceCursor& workspace, LaunchList& list);

}  // namespace heddle::planner

// The pre-pass that copies operands into the workspace with aligned rows.
#pragma once

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

/// The layout of a matrix's copy. It keeps the contiguous dimension and the broadcasts.
Matrix repacked(const Matrix& matrix, const GemmExtents& extents);
/// The size of that copy.
i64 repacked_bytes(const Matrix& matrix, const GemmExtents& extents);
/// Whether one launch can make it.
bool can_repack(const Matrix& matrix, const GemmExtents& extents);

/// Adds the launch, and turns the matrices into their copies.
void lower_repack(const std::vector<Matrix*>& matrices, const GemmExtents& extents,
                  WorkspaceCursor& workspace, LaunchList& list);

}  // namespace heddle::planner

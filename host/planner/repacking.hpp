// The pre-passes that copy operands into the workspace with aligned rows.
#pragma once

#include "heddle/kernel/repack_arguments.hpp"
#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

/// The layout of a matrix's copy. It keeps the contiguous dimension and the broadcasts.
Matrix repacked(const Matrix& matrix, const GemmExtents& extents);
/// The size of that copy.
i64 repacked_bytes(const Matrix& matrix, const GemmExtents& extents);
/// Whether one launch can make it, also as terms.
bool can_repack(const Matrix& matrix, const GemmExtents& extents);
/// The extents without the batch dimensions along which the matrix repeats.
GemmExtents distinct(const Matrix& matrix, GemmExtents extents);

/// Adds the launch, and turns the matrices into their copies.
void lower_repack(const std::vector<Matrix*>& matrices, const GemmExtents& extents, int processors,
                  WorkspaceCursor& workspace, LaunchList& list);
/// The same for b, or both operands, whose copies are their terms.
void lower_terms(NormalGemm& g, bool of_both, WorkspaceCursor& workspace, LaunchList& list);
/// The same for b, whose columns are put in the order of the packed weights a.
void lower_reorder(NormalGemm& g, WorkspaceCursor& workspace, LaunchList& list);

}  // namespace heddle::planner

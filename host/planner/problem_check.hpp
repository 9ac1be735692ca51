// Refuses problems that make no sense, by an Error that names the cause.
#pragma once

#include "heddle/gemm.hpp"

namespace heddle::planner {

/// Checks types, ranks, extents and strides, and no pointer.
void check_shapes(const GemmProblem& problem);
/// Its rank, extents and span are within the limits.
void check_layout(const Tensor& tensor, const char* name);
void check_no_self_overlap(const Tensor& tensor, const char* name);

}  // namespace heddle::planner

// Refuses problems that make no sense, by an Error that names the cause.
#pragma once

#include "heddle/gemm.hpp"

namespace heddle::planner {

bool has_epilogue(const GemmOptions& options);
/// Checks types, ranks, extents and strides, and no pointer.
void check_shapes(const GemmProblem& problem);
/// Of the operands, the output and the epilogue's terms.
void check_types(const GemmProblem& problem);
// Each may be left out.
void check_vector(const Tensor& term, const char* name, i64 length, bool may_be_single = false);
void check_residual(const Tensor& residual, const Tensor& output);
/// Its rank, extents and span are within the limits.
void check_layout(const Tensor& tensor, const char* name);
void check_no_self_overlap(const Tensor& tensor, const char* name);

}  // namespace heddle::planner

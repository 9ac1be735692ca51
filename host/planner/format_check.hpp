// Refuses zero points, scales and packed operands that do not suit their GEMM.
#pragma once

#include <string>

#include "heddle/gemm.hpp"

namespace heddle::planner {

/// a, b and c have rank 2 or more, and types that go together.
void check_formats(const GemmProblem& problem);

/// How much of k one of the packed weights' scales serves, or zero if their number suits none.
int group_depth(const GemmProblem& problem);

/// The types that hold a product of this input, in words.
std::string output_types(DataType input);

}  // namespace heddle::planner

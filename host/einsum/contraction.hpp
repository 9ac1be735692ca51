// Two tensors contracted by one GEMM, with a permute first or last wherever that is cheaper.
#pragma once

#include "einsum/steps.hpp"

namespace heddle::planner {

/// Sums over the labels that `out` lacks, which a and b both have. They are multiplied as `type`,
/// and of `options` only alpha, beta and the activation count.
void contract(Steps& steps, const Labelled& a, const Labelled& b, const Labelled& out,
              DataType type, const GemmOptions& options = {});

}  // namespace heddle::planner

// Two tensors contracted by one GEMM, with a permute first or last wherever that is cheaper.
#pragma once

#include "einsum/steps.hpp"

namespace heddle::planner {

/// The epilogue of a contraction. Its tensors stand apart from its options.
struct Finish {
  GemmOptions options{};
  std::optional<Labelled> scale{}, bias{}, residual{};  ///< the first two have one label at most
};

/// Sums over the labels that `out` lacks, which a and b both have. They are multiplied as `type`.
void contract(Steps& steps, const Labelled& a, const Labelled& b, const Labelled& out,
              DataType type, const Finish& finish = {});

}  // namespace heddle::planner

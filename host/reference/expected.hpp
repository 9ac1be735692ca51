// What sampled elements of a GEMM's output should be, in fp64, and how far they may be off.
#pragma once

#include <cstdint>
#include <vector>

#include "reference/operands.hpp"

namespace heddle::reference {

struct Expected {
  std::int64_t product, row, column;
  std::int64_t offset;  ///< in c
  double value;
  double tolerance;
};

/// For a sum that has no epilogue, given that of the squares of its terms. `exact` says that it has
/// no error before it is rounded.
Expected expected_sum(DataType input, DataType output, double sum, double squares,
                      std::int64_t terms, bool exact);

/// Every element of a small problem. Of a larger one, the crossings of some rows and columns in
/// some of the products, spread evenly, with the first and last of each among them.
std::vector<Expected> expected_samples(const Products& products, const Patterns& patterns);

}  // namespace heddle::reference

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

struct PlainSum {
  double value = 0;
  double squares = 0;  ///< of its terms
  std::int64_t terms = 0;
  bool exact = false;  ///< it has no error before it is rounded
};

/// For a sum in a column of a problem that gives only types and an epilogue. The product has the
/// offsets of the output and the residual.
Expected expected_sum(const GemmProblem& problem, const PlainSum& sum,
                      const Patterns& patterns = {}, const Product& product = {},
                      std::int64_t column = 0);

/// Every element of a small problem. Of a larger one, the crossings of some rows and columns in
/// some of the products, spread evenly, with the first and last of each among them.
/// `thinning` divides the work that it may take.
std::vector<Expected> expected_samples(const Products& products, const Patterns& patterns,
                                       int thinning = 1);

/// Which of an output's elements to compare, counted in any order, if each sums so many terms.
std::vector<std::int64_t> sampled_elements(std::int64_t elements, std::int64_t terms, Data data,
                                           int thinning);

}  // namespace heddle::reference

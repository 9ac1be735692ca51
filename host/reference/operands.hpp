// The numbers that a test problem's operands stand for, whatever their format.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/elements.hpp"
#include "reference/products.hpp"

namespace heddle::reference {

/// What each tensor holds before the run.
using Patterns = BySlot<Pattern>;

/// Some rows of a, or some columns of b, one after the other. `operand` is Slot::a or Slot::b.
std::vector<double> lines_along_k(const GemmProblem& problem, const Patterns& patterns,
                                  const Product& product, Slot operand,
                                  std::span<const std::int64_t> lines);

}  // namespace heddle::reference

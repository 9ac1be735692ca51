// The rates that an H100 sustains, and the least time that they leave a problem.
#pragma once

#include "reference/products.hpp"

namespace heddle::tuner {

struct Limits {
  double tflop_s;
  double tb_s;

  /// The slower of arithmetic and memory, and a launch.
  double floor_us(double flops, double bytes) const;
};

Limits h100_limits(DataType multiplied);
/// The flops of a sparse product count its zeros, so their rate is double.
Limits h100_limits(const GemmProblem& problem);

double h100_floor_us(const reference::Products& products);

}  // namespace heddle::tuner

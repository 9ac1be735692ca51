#include "tuner/limits.hpp"

#include <algorithm>

namespace heddle::tuner {

double Limits::floor_us(double flops, double bytes) const {
  constexpr double launch_us = 1.5;
  return std::max(flops / (tflop_s * 1e6), bytes / (tb_s * 1e6)) + launch_us;
}

Limits h100_limits(DataType multiplied) {
  const double tflop_s = multiplied == DataType::tf32  ? 400
                         : multiplied == DataType::f32 ? 133
                         : multiplied == DataType::f64 ? 60
                         : bits_in(multiplied) <= 8    ? 1600
                                                       : 800;
  return {.tflop_s = tflop_s, .tb_s = 3.0};
}

Limits h100_limits(const GemmProblem& problem) {
  Limits limits = h100_limits(problem.options.tf32 ? DataType::tf32 : problem.a.type);
  if (problem.options.a_metadata.present()) limits.tflop_s *= 2;
  return limits;
}

double h100_floor_us(const reference::Products& products) {
  return h100_limits(products.problem()).floor_us(products.flops(), products.bytes());
}

}  // namespace heddle::tuner

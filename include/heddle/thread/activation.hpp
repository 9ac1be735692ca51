// Activation functions. Each passes NaN on.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/thread/activation_kind.hpp"

namespace heddle {

namespace detail {
HEDDLE_DEVICE float sigmoid_of_log2(float y) { return arch::reciprocal(1 + arch::exp2(-y)); }

/// x Phi(x) = relu(x) - |x| Phi(-|x|), with a minimax polynomial for log2 Phi(-|x|). The fit is
/// within 1.3e-7 of the whole, and underflows to zero by |x| = 16.
HEDDLE_DEVICE float gelu(float x) {
  const float t = lesser(arch::magnitude(x), 16.0F);
  float log_tail = 2.70256136e-05F;
  log_tail = log_tail * t - 7.15581056e-04F;
  log_tail = log_tail * t + 7.90256704e-03F;
  log_tail = log_tail * t - 5.31334542e-02F;
  log_tail = log_tail * t - 4.58980878e-01F;
  log_tail = log_tail * t - 1.15113302F;
  return (x > 0 ? x : 0) - t * arch::exp2(log_tail * t - 1);
}

// In f64 the same are series, as kernels have no mathematics library.

HEDDLE_DEVICE double exp2(double y) {
  if (!(y > -1022 && y < 1023)) return y < 0 ? 0 : y * 0x1p1023;
  const auto whole = static_cast<i64>(y);
  const double x = (y - static_cast<double>(whole)) * 0.6931471805599453;
  double power = 1;
  HEDDLE_NO_UNROLL
  for (int n = 18; n > 0; --n) power = 1 + power * x / n;
  return power * bit_cast<double>((whole + 1023) << 52);
}

HEDDLE_DEVICE double sigmoid_of_log2(double y) { return 1 / (1 + exp2(-y)); }

/// Phi(x) = 1/2 + phi(x) (x + x^3 / 3 + x^5 / (3 5) + ...)
HEDDLE_DEVICE double gelu(double x) {
  if (!(x * x < 72)) return x < 0 ? x * 0 : x;
  double series = 1;
  HEDDLE_NO_UNROLL
  for (int odd = 41 + 2 * static_cast<int>(2 * x * x); odd > 1; odd -= 2)
    series = 1 + series * x * x / odd;
  return x * (0.5 + 0.3989422804014327 * exp2(-0.7213475204444817 * x * x) * x * series);
}
}  // namespace detail

template <Activation Kind, class Real>
HEDDLE_DEVICE Real activate(Real x) {
  constexpr Real log2_e = 1.4426950408889634, cubic = 0.044715;
  constexpr Real tanh_scale = 2 * Real{0.7978845608028654} * log2_e;  // 2 sqrt(2 / pi) log2(e)
  if constexpr (Kind == Activation::relu) {
    return x < 0 ? 0 : x;
  } else if constexpr (Kind == Activation::relu6) {
    return x > 6 ? 6 : activate<Activation::relu>(x);
  } else if constexpr (Kind == Activation::gelu) {
    return detail::gelu(x);
  } else if constexpr (Kind == Activation::gelu_tanh) {
    return x * detail::sigmoid_of_log2(x * (tanh_scale + tanh_scale * cubic * x * x));
  } else if constexpr (Kind == Activation::silu) {
    return x * detail::sigmoid_of_log2(x * log2_e);
  } else {
    return x;
  }
}

}  // namespace heddle

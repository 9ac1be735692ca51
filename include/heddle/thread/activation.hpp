// Activation functions. Each passes NaN on.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/thread/activation_kind.hpp"

namespace heddle {

namespace detail {
HEDDLE_DEVICE float relu(float x) { return x < 0 ? 0 : x; }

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
}  // namespace detail

template <Activation Kind>
HEDDLE_DEVICE float activate(float x) {
  constexpr float log2_e = 1.44269504F;
  constexpr float tanh_scale = 2 * 0.797884561F * log2_e;  // 2 sqrt(2 / pi) log2(e)
  if constexpr (Kind == Activation::relu) {
    return detail::relu(x);
  } else if constexpr (Kind == Activation::relu6) {
    return x > 6 ? 6 : detail::relu(x);
  } else if constexpr (Kind == Activation::gelu) {
    return detail::gelu(x);
  } else if constexpr (Kind == Activation::gelu_tanh) {
    return x * detail::sigmoid_of_log2(x * (tanh_scale + tanh_scale * 0.044715F * x * x));
  } else if constexpr (Kind == Activation::silu) {
    return x * detail::sigmoid_of_log2(x * log2_e);
  } else {
    return x;
  }
}

}  // namespace heddle

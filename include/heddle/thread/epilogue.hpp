// Epilogues: functors `float(float sum, Position at)` that a GEMM applies before it stores. One is
// called only with positions inside the output, but at an edge it may be called again for a
// position with a sum that is then dropped, so it must have no side effects.
#pragma once

#include "heddle/arch/spaces.hpp"
#include "heddle/thread/activation.hpp"
#include "heddle/thread/position.hpp"

namespace heddle {

struct Scale {
  float alpha = 1;
  HEDDLE_DEVICE float operator()(float sum, Position) const { return alpha * sum; }
};

/// Adds a view that has any of the output's dimensions: a bias of N or of M, or a residual.
template <class V>
struct Add {
  V term;
  HEDDLE_DEVICE float operator()(float sum, Position at) const { return sum + read(at); }
  HEDDLE_DEVICE float read(Position at) const {
    const auto index = index_in<V>(at);
    return term.descriptor().backed(index)
               ? static_cast<float>(term.template load<1>(term.descriptor().offset(index))[0])
               : 0;
  }
};
template <class V>
Add(V) -> Add<V>;

/// Adds beta times a view, which is not read if beta is zero.
template <class V, bool MayBeZero = true>
struct AddScaled {
  V term;
  float beta = 0;
  HEDDLE_DEVICE float operator()(float sum, Position at) const {
    return sum + beta * (MayBeZero && beta == 0 ? 0 : Add<V>{term}.read(at));
  }
};
template <class V>
AddScaled(V, float) -> AddScaled<V>;

template <Activation Kind>
struct Activate {
  HEDDLE_DEVICE float operator()(float sum, Position) const { return activate<Kind>(sum); }
};

/// Applies its steps in order. With none, it is the identity.
template <class... Steps>
struct Chain {
  Tuple<Steps...> steps;

  HEDDLE_DEVICE float operator()(float sum, Position at) const {
    return apply(sum, at, MakeSequence<sizeof...(Steps)>{});
  }

 private:
  template <int... Is>
  HEDDLE_DEVICE float apply(float sum, [[maybe_unused]] Position at, Sequence<Is...>) const {
    ((sum = get<Is>(steps)(sum, at)), ...);
    return sum;
  }
};

/// `chain(Scale{alpha}, AddScaled{c, beta}, Add{bias}, Activate<Activation::relu>{})`
template <class... Steps>
HEDDLE_FUNCTION constexpr auto chain(const Steps&... steps) {
  return Chain<Steps...>{tuple_of(steps...)};
}

}  // namespace heddle

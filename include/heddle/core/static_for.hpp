// Loops whose index is a constant expression. Elsewhere HEDDLE_UNROLL compiles much faster.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

template <int... Is>
struct Sequence {};

namespace detail {
template <class Half, bool Odd>
struct Doubled;
template <int... Is, bool Odd>
struct Doubled<Sequence<Is...>, Odd> {
  static constexpr int half = sizeof...(Is);
  using type =
      Choose<Odd, Sequence<Is..., (half + Is)..., 2 * half>, Sequence<Is..., (half + Is)...>>;
};
template <int N>
struct Counted : Doubled<typename Counted<N / 2>::type, N % 2 == 1> {};
template <>
struct Counted<0> {
  using type = Sequence<>;
};
}  // namespace detail

/// `Sequence<0, 1, ..., N - 1>`
template <int N>
using MakeSequence = typename detail::Counted<N>::type;

namespace detail {
template <int Axis, int... Lengths>
HEDDLE_FUNCTION constexpr int digit_of(int flat) {
  constexpr int lengths[] = {Lengths...};
  for (int axis = sizeof...(Lengths) - 1; axis > Axis; --axis) flat /= lengths[axis];
  return flat % lengths[Axis];
}

HEDDLE_ANY_CALLABLE
template <int Flat, int... Lengths, class Body, int... Axes>
HEDDLE_FUNCTION constexpr void visit_point(Body& body, Sequence<Axes...>) {
  body(Int<digit_of<Axes, Lengths...>(Flat)>{}...);
}

template <int... Lengths, class Body, int... Flat>
HEDDLE_FUNCTION constexpr void visit_space([[maybe_unused]] Body& body, Sequence<Flat...>) {
  (visit_point<Flat, Lengths...>(body, MakeSequence<sizeof...(Lengths)>{}), ...);
}
}  // namespace detail

/// Calls `body(Int<i>{}, Int<j>{}, ...)` for each point of an index space, the last index fastest.
template <int... Lengths, class Body>
HEDDLE_FUNCTION constexpr void static_for(Body body) {
  static_assert(((Lengths >= 0) && ...), "heddle: static_for needs lengths of zero or more");
  detail::visit_space<Lengths...>(body, MakeSequence<((Lengths < 0 ? 0 : Lengths) * ...)>{});
}

}  // namespace heddle

// Loops whose index is a constant expression. Elsewhere HEDDLE_UNROLL compiles much faster.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

template <int... Is>
struct Sequence {};

namespace detail {
template <int N, int... Is>
struct Counted : Counted<N - 1, N - 1, Is...> {};
template <int... Is>
struct Counted<0, Is...> {
  using type = Sequence<Is...>;
};

HEDDLE_ANY_CALLABLE
template <class Body, int... Is>
HEDDLE_FUNCTION constexpr void visit([[maybe_unused]] Body& body, Sequence<Is...>) {
  (body(Int<Is>{}), ...);
}
}  // namespace detail

/// `Sequence<0, 1, ..., N - 1>`
template <int N>
using MakeSequence = typename detail::Counted<N>::type;

/// Calls `body(Int<0>{})`, `body(Int<1>{})`, and so on up to `Length - 1`.
template <int Length, class Body>
HEDDLE_FUNCTION constexpr void static_for(Body body) {
  static_assert(Length >= 0, "heddle: static_for needs a length of zero or more");
  detail::visit(body, MakeSequence<greater(Length, 0)>{});
}

}  // namespace heddle

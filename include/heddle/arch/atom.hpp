// An atom is one multiply of a wave, with descriptors that say which lane holds what. It has
//
//   Input, Sum, kind, m, n, k
//   a_layout<Row, Depth>(tile)    from a descriptor of the m x k tile, one of (Lane, Value)
//   b_layout<Row, Depth>(tile)    likewise for n x k
//   c_layout<Row, Column>(tile)   likewise for m x n
//   multiply(c, a, b)             on each lane's values
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/descriptor/gemm_dims.hpp"
#include "heddle/descriptor/transforms.hpp"

namespace heddle {

namespace dim {
struct Lane;
struct Value;
}  // namespace dim

/// From (Lane, Value) to (M, K) when Row is M, or to (N, K) when it is N.
template <class Atom, class Row>
HEDDLE_FUNCTION constexpr auto operand_lanes() {
  using dim::K;
  if constexpr (Same<Row, dim::M>) {
    return Atom::template a_layout<Row, K>(packed<Row, K>(Int<Atom::m>{}, Int<Atom::k>{}));
  } else {
    return Atom::template b_layout<Row, K>(packed<Row, K>(Int<Atom::n>{}, Int<Atom::k>{}));
  }
}

/// From (Lane, Value) to (M, N).
template <class Atom>
HEDDLE_FUNCTION constexpr auto sum_lanes() {
  using dim::M, dim::N;
  return Atom::template c_layout<M, N>(packed<M, N>(Int<Atom::m>{}, Int<Atom::n>{}));
}

/// How many values each lane holds.
template <class Lanes>
inline constexpr int values_of = Lanes{}.template length<dim::Value>();

/// Where along `Name` a lane's value lies.
template <class Name, class Lanes>
HEDDLE_FUNCTION constexpr int place_of(int lane, int value) {
  return Lanes{}.template locate<Name>(at<dim::Lane, dim::Value>(lane, value));
}

}  // namespace heddle

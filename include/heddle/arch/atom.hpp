// An atom is one multiply of a wave, with descriptors that say which lane holds what. It has
//
//   Input, Sum, kind, m, n, k
//   operand_layout<Row, Depth>(tile)  from a descriptor of a's m x k tile if Row is M, and of b's
//                                     n x k if it is N, one of (Lane, Value)
//   sum_layout<Row, Column>(tile)     likewise for m x n
//   multiply(c, a, b)                 on each lane's values
//
// A 2:4 atom also has `sparse`. Its layout of a is that of the kept values, m x k / 2, and
// `metadata(lane, word)` makes a lane's register from `word(its part of a row, a constant part)`.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/descriptor/gemm_dims.hpp"
#include "heddle/descriptor/transforms.hpp"

namespace heddle {

namespace dim {
struct Lane;
struct Value;
}  // namespace dim

template <class Atom>
concept SparseAtom = Atom::sparse;

/// A lane's part of operand A of a 2:4 atom.
template <class Values>
struct Compressed {
  Values values;
  u32 metadata;
};

/// From (Lane, Value) to (M, K) when Row is M, or to (N, K) when it is N.
template <class Atom, class Row>
HEDDLE_FUNCTION constexpr auto operand_lanes() {
  constexpr bool of_a = Same<Row, dim::M>;
  constexpr int rows = of_a ? Atom::m : Atom::n,
                depth = of_a && SparseAtom<Atom> ? Atom::k / 2 : Atom::k;
  return Atom::template operand_layout<Row, dim::K>(packed<Row, dim::K>(Int<rows>{}, Int<depth>{}));
}

/// From (Lane, Value) to (M, N).
template <class Atom>
HEDDLE_FUNCTION constexpr auto sum_lanes() {
  using dim::M, dim::N;
  return Atom::template sum_layout<M, N>(packed<M, N>(Int<Atom::m>{}, Int<Atom::n>{}));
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

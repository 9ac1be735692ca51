// The einsum device op. The views' dimensions are its labels: c is the sum of a times b over those
// that it lacks.
#pragma once

#include "heddle/op/gemm.hpp"

namespace heddle {

namespace detail {
template <class Name>
struct Fused;

/// The view repeats along the labels that only `other` has.
template <class V, class Other, class... Labels>
auto repeated(const V& tensor, [[maybe_unused]] const Other& other, Dims<Labels...>) {
  return (tensor | ... | broadcast<Labels>(other.template length<Labels>()));
}

template <class Name, class V, class... Labels>
auto fused(const V& whole, Dims<Labels...>) {
  if constexpr (sizeof...(Labels) == 0) {
    return whole | broadcast<Fused<Name>>(1_c);
  } else if constexpr (sizeof...(Labels) == 1) {
    return whole | rename<Last<Labels...>, Fused<Name>>();
  } else {
    return whole | merge<Fused<Name>, Labels...>();
  }
}

template <class Row, class Column, class V, class Rows, class Columns, class Batches>
auto as_matrices(const V& tensor, Rows rows, Columns columns, Batches batches) {
  using dim::Batch;
  return fused<Batch>(fused<Column>(fused<Row>(tensor, rows), columns), batches) |
         rename<Fused<Row>, Row>() | rename<Fused<Column>, Column>() |
         rename<Fused<Batch>, Batch>();
}

}  // namespace detail

/// A GEMM op, as `make_gemm` gives it. M is the labels of c that only a has, N those that only b
/// has and Batch the rest, each in c's order. Raises if two views differ in a label's length.
template <Config... Wanted, class A, class B, class C, class Epilogue = Chain<>>
auto make_einsum(const A& a, const B& b, const C& c, const Epilogue& epilogue = {}) {
  using dim::M, dim::N, dim::K;
  constexpr typename A::Names of_a;
  constexpr typename B::Names of_b;
  constexpr typename C::Names of_c;
  static_assert(decltype(of_c - of_a - of_b)::size == 0,
                "heddle: the output has a label that no operand has");
  if (!lengths_agree(of_a, a, b) || !lengths_agree(of_c, c, a, b))
    throw Error("two views of the einsum differ in the length of a label");
  const auto m = of_c - of_b;
  const auto n = of_c - of_a;
  const auto k = (of_b - of_a - of_c) + (of_a - of_c);
  const auto batch = of_c - m - n;
  return make_gemm<Wanted...>(
      detail::as_matrices<M, K>(detail::repeated(a, b, k - of_a), m, k, batch),
      detail::as_matrices<N, K>(detail::repeated(b, a, k - of_b), n, k, batch),
      detail::as_matrices<M, N>(c, m, n, batch), epilogue);
}

}  // namespace heddle

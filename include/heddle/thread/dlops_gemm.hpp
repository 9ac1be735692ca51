// One thread's GEMM on its own registers, by FMAs and packed dot products.
#pragma once

#include "heddle/arch/spaces.hpp"

namespace heddle::dlops {

// C[K, N, Ho, Wo] += A[E1, K, E2] * B[E1, N, Ho, Wo, E2], summed over E1 and E2.
struct E1;
struct E2;
struct K;
struct N;
struct Ho;
struct Wo;

/// sum + a . b, for a scalar or a vector of any whole number of packed dot products.
template <class T, class Sum>
HEDDLE_DEVICE Sum inner_product(const T& a, const T& b, Sum sum) {
  if constexpr (requires { typename T::Element; }) {
    constexpr int pack = ceil_div(32, bits_of<typename T::Element>);
    static_assert(T::size % pack == 0, "heddle: a dlops vector holds whole 32-bit words");
    HEDDLE_UNROLL
    for (int i = 0; i < T::size; i += pack) {
      if constexpr (pack == 1) {
        sum = arch::dot(a[i], b[i], sum);
      } else {
        sum = arch::dot(a.template part<pack>(i), b.template part<pack>(i), sum);
      }
    }
    return sum;
  } else if constexpr (Same<Sum, float>) {
    return arch::dot(static_cast<float>(a), static_cast<float>(b), sum);
  } else {
    return sum + static_cast<Sum>(a) * static_cast<Sum>(b);
  }
}

/// One value against four, which keeps `a` in the operand cache and four sums in flight.
template <class T, class Sum>
HEDDLE_DEVICE void outer_product(const T& a, const T (&b)[4], Sum* const (&c)[4]) {
  HEDDLE_UNROLL
  for (int i = 0; i < 4; ++i) *c[i] = inner_product(a, b[i], *c[i]);
}

namespace detail {
template <class V, class... Wanted>
inline constexpr bool has_dims =
    V::Names::size == sizeof...(Wanted) && (V::Names::template has<Wanted> && ...);

template <class Name, class V>
inline constexpr int length = typename V::Layout{}.template length<Name>();

template <class A, class B, class C>
HEDDLE_FUNCTION constexpr bool accepts() {
  constexpr bool named =
      has_dims<A, E1, K, E2> && has_dims<B, E1, N, Ho, Wo, E2> && has_dims<C, K, N, Ho, Wo>;
  constexpr bool in_registers = Same<typename A::Space, Local> && Same<typename B::Space, Local> &&
                                Same<typename C::Space, Local>;
  constexpr bool known =
      Static<typename A::Layout> && Static<typename B::Layout> && Static<typename C::Layout>;
  static_assert(named,
                "heddle: the dlops GEMM takes A[E1,K,E2], B[E1,N,Ho,Wo,E2] and C[K,N,Ho,Wo]");
  static_assert(in_registers, "heddle: the dlops GEMM takes views of registers, view<Local>");
  static_assert(known, "heddle: the dlops GEMM needs compile-time descriptors and origins");
  if constexpr (named && in_registers && known) {
    constexpr bool agree = length<E1, A> == length<E1, B> && length<E2, A> == length<E2, B> &&
                           length<K, A> == length<K, C> && length<N, B> == length<N, C> &&
                           length<Ho, B> == length<Ho, C> && length<Wo, B> == length<Wo, C>;
    static_assert(agree, "heddle: the lengths of the dlops GEMM's views disagree");
    static_assert(typename A::Layout{}.fully_backed() && typename B::Layout{}.fully_backed() &&
                      typename C::Layout{}.fully_backed(),
                  "heddle: a view of the dlops GEMM reaches outside its registers");
    return agree;
  } else {
    return false;
  }
}

template <class V, class I>
HEDDLE_DEVICE auto& element(const V& registers, const I& index) {
  return registers.data()[registers.descriptor().offset(index)];
}
}  // namespace detail

/// An element of A and B is a scalar or a Vec (f32, f16 x 2/4/8, i8 x 4/8/16); one of C is float
/// or int. To work on part of a tile, give its origin by static `slice`s.
template <class A, class B, class C>
HEDDLE_DEVICE void gemm([[maybe_unused]] const A& a, [[maybe_unused]] const B& b,
                        [[maybe_unused]] const C& c) {
  if constexpr (detail::accepts<A, B, C>()) {
    using detail::element, detail::length;
    constexpr int side = length<Ho, C> % 2 == 0 && length<Wo, C> % 2 == 0 ? 2 : 1;
    constexpr int across = length<Wo, C> / side, down = length<Ho, C> / side;
    HEDDLE_UNROLL
    for (int e = 0; e < length<E1, A> * length<E2, A>; ++e) {
      const int e1 = e / length<E2, A>, e2 = e % length<E2, A>;
      HEDDLE_UNROLL
      for (int k = 0; k < length<K, C>; ++k) {
        const auto left = element(a, at<E1, K, E2>(e1, k, e2));
        HEDDLE_UNROLL
        for (int patch = 0; patch < length<N, C> * down * across; ++patch) {
          const int n = patch / (down * across), y = patch / across % down * side,
                    x = patch % across * side;
          const auto right = [&](int dy, int dx) {
            return element(b, at<E1, N, Ho, Wo, E2>(e1, n, y + dy, x + dx, e2));
          };
          const auto sum = [&](int dy, int dx) {
            return &element(c, at<K, N, Ho, Wo>(k, n, y + dy, x + dx));
          };
          if constexpr (side == 2) {
            outer_product(left, {right(0, 0), right(0, 1), right(1, 0), right(1, 1)},
                          {sum(0, 0), sum(0, 1), sum(1, 0), sum(1, 1)});
          } else {
            *sum(0, 0) = inner_product(left, right(0, 0), *sum(0, 0));
          }
        }
      }
    }
  }
}

/// The plain case, c[Row, Column] += a[Depth, Row] * b[Depth, Column], under the descriptors above.
template <class Row, class Column, class Depth, class A, class B, class C>
HEDDLE_DEVICE void matrix_gemm(const A& a, const B& b, const C& c) {
  constexpr Int<decltype(c.template length<Column>()){} % 4 == 0 ? 2 : 1> side;
  const auto as_patches = [=](const auto& matrix) {
    return matrix | split<Column, N, Ho>(side * side) | split<Ho, Ho, Wo>(side);
  };
  gemm(a | split<Depth, E1, E2>(1_c) | rename<Row, K>(), as_patches(b) | split<Depth, E1, E2>(1_c),
       as_patches(c) | rename<Row, K>());
}

}  // namespace heddle::dlops

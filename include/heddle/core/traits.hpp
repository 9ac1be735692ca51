// The few standard types and traits that kernels need: NVRTC and hipRTC have no standard library.
#pragma once

#include "heddle/arch/compiler.hpp"

namespace heddle {

using i8 = signed char;
using u8 = unsigned char;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned int;
using i64 = long;
using u64 = unsigned long;
static_assert(sizeof(i64) == 8, "heddle needs a platform where long has 64 bits");

namespace detail {
template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <bool>
struct Chooser {
  template <class Then, class>
  using type = Then;
};
template <>
struct Chooser<false> {
  template <class, class Else>
  using type = Else;
};

template <class T>
struct Unqualified {
  using type = T;
};
template <class T>
struct Unqualified<const T> {
  using type = T;
};
}  // namespace detail

template <class A, class B>
concept Same = detail::same<A, B>;

template <class T, class... Options>
concept OneOf = (detail::same<T, Options> || ...);

/// A type with no state: its value is known at compile time.
template <class T>
concept Static = __is_empty(T) && __is_trivially_constructible(T);

template <bool Condition, class Then, class Else>
using Choose = typename detail::Chooser<Condition>::template type<Then, Else>;

template <class T>
using WithoutConst = typename detail::Unqualified<T>::type;

template <int Bytes>
using UnsignedOfSize =
    Choose<Bytes == 1, u8, Choose<Bytes == 2, u16, Choose<Bytes <= 4, u32, u64>>>;

/// `Condition ? first : second`, for values of different types.
template <bool Condition, class First, class Second>
HEDDLE_FUNCTION constexpr auto pick([[maybe_unused]] const First& first,
                                    [[maybe_unused]] const Second& second) {
  if constexpr (Condition) {
    return first;
  } else {
    return second;
  }
}

template <class To, class From>
HEDDLE_FUNCTION constexpr To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "heddle: bit_cast needs types of one size");
  return __builtin_bit_cast(To, from);
}

}  // namespace heddle

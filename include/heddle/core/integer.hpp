// Integers known at compile time. They mix with ordinary ones, and stay static where they can.
#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

template <i64 Value>
struct Int {
  using Type = Choose<Value == static_cast<int>(Value), int, i64>;
  static constexpr Type value = Value;
  HEDDLE_FUNCTION constexpr operator Type() const { return Value; }
};

namespace detail {
template <class T>
inline constexpr bool is_int = false;
template <i64 Value>
inline constexpr bool is_int<Int<Value>> = true;

template <char... Digits>
HEDDLE_FUNCTION constexpr i64 decimal() {
  static_assert((((Digits >= '0' && Digits <= '9') || Digits == '\'') && ...),
                "heddle: write a _c literal in decimal digits");
  i64 value = 0;
  ((value = Digits == '\'' ? value : value * 10 + (Digits - '0')), ...);
  return value;
}
}  // namespace detail

template <class T>
concept StaticInteger = detail::is_int<WithoutConst<T>>;
template <class T>
concept Integer = StaticInteger<T> || OneOf<T, int, long, long long, unsigned, unsigned long,
                                            unsigned long long, short, unsigned short>;

inline namespace literals {
/// `64_c` is an `Int<64>`.
template <char... Digits>
HEDDLE_FUNCTION constexpr auto operator""_c() {
  return Int<detail::decimal<Digits...>()>{};
}
}  // namespace literals

#define HEDDLE_STATIC_OPERATOR(op)                                      \
  template <i64 A, i64 B>                                               \
  HEDDLE_FUNCTION constexpr Int<(A op B)> operator op(Int<A>, Int<B>) { \
    return {};                                                          \
  }
HEDDLE_STATIC_OPERATOR(+)
HEDDLE_STATIC_OPERATOR(-)
HEDDLE_STATIC_OPERATOR(*)
HEDDLE_STATIC_OPERATOR(/)
HEDDLE_STATIC_OPERATOR(%)
HEDDLE_STATIC_OPERATOR(^)
HEDDLE_STATIC_OPERATOR(&)
#undef HEDDLE_STATIC_OPERATOR

template <i64 A>
HEDDLE_FUNCTION constexpr Int<-A> operator-(Int<A>) {
  return {};
}

/// A dynamic integer as `int` or `i64`, so that index arithmetic is always signed.
template <Integer T>
HEDDLE_FUNCTION constexpr auto as_signed(T value) {
  if constexpr (StaticInteger<T>) {
    return value;
  } else {
    return static_cast<Choose<sizeof(T) == 8 || Same<T, unsigned>, i64, int>>(value);
  }
}

/// A dynamic integer as `i64`, so that products of lengths cannot wrap.
template <Integer T>
HEDDLE_FUNCTION constexpr auto widen(T value) {
  if constexpr (StaticInteger<T>) {
    return value;
  } else {
    return static_cast<i64>(value);
  }
}

template <class A, class B>
HEDDLE_FUNCTION constexpr auto ceil_div(A a, B b) {
  return (a + (b - Int<1>{})) / b;
}
template <class A, class B>
HEDDLE_FUNCTION constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}
template <class T>
HEDDLE_FUNCTION constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
HEDDLE_FUNCTION constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <Integer T>
HEDDLE_FUNCTION constexpr auto at_least_zero(T value) {
  if constexpr (StaticInteger<T>) {
    return Int<greater<i64>(T::value, 0)>{};
  } else {
    return greater<T>(value, 0);
  }
}
HEDDLE_FUNCTION constexpr bool is_power_of_two(i64 value) {
  return value > 0 && (value & (value - 1)) == 0;
}
/// The largest power of two, up to `limit` (itself one), that divides `value`.
HEDDLE_FUNCTION constexpr int power_of_two_in(i64 value, int limit) {
  const u64 bits = static_cast<u64>(value) | static_cast<u64>(limit);
  return static_cast<int>(bits & (~bits + 1));
}

}  // namespace heddle

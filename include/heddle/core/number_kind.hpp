// The number types as values, which host code computes with too.
#pragma once

#include "heddle/core/number.hpp"

#define HEDDLE_NUMBERS(X) \
  X(f16)                  \
  X(bf16) X(f32) X(i32) X(i8) X(u8) X(f64) X(e4m3) X(e5m2) X(e4m3fnuz) X(e5m2fnuz) X(u4) X(tf32)

namespace heddle {

enum class Number : u8 {
#define HEDDLE_ENUMERATOR(name) name,
  HEDDLE_NUMBERS(HEDDLE_ENUMERATOR)
#undef HEDDLE_ENUMERATOR
};

namespace detail {
template <Number>
struct Typed;
}  // namespace detail

template <Number Kind>
using TypeOf = typename detail::Typed<Kind>::type;
template <class T>
inline constexpr Number number_of = Number::f32;

#define HEDDLE_PAIR(name)              \
  template <>                          \
  struct detail::Typed<Number::name> { \
    using type = name;                 \
  };                                   \
  template <>                          \
  inline constexpr Number number_of<name> = Number::name;
HEDDLE_NUMBERS(HEDDLE_PAIR)
#undef HEDDLE_PAIR

HEDDLE_FUNCTION constexpr int bits_in(Number number) {
#define HEDDLE_BITS(name) bits_of<name>,
  constexpr int bits[] = {HEDDLE_NUMBERS(HEDDLE_BITS)};
#undef HEDDLE_BITS
  return bits[static_cast<int>(number)];
}
/// Rounded up, for u4.
HEDDLE_FUNCTION constexpr int bytes_of(Number number) { return ceil_div(bits_in(number), 8); }
/// The length of the widest vector.
HEDDLE_FUNCTION constexpr int per_16_bytes(Number number) { return 128 / bits_in(number); }

HEDDLE_FUNCTION constexpr bool is_byte(Number number) {
  return number == Number::i8 || number == Number::u8;
}
HEDDLE_FUNCTION constexpr bool is_integer(Number number) {
  return is_byte(number) || number == Number::u4 || number == Number::i32;
}
HEDDLE_FUNCTION constexpr bool is_fp8(Number number) {
  return bits_in(number) == 8 && !is_byte(number);
}
HEDDLE_FUNCTION constexpr bool is_fnuz(Number number) {
  return number == Number::e4m3fnuz || number == Number::e5m2fnuz;
}
HEDDLE_FUNCTION constexpr Number sum_of(Number input) {
  return is_integer(input) ? Number::i32 : input == Number::f64 ? input : Number::f32;
}

}  // namespace heddle

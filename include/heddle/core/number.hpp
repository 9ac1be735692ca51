// The narrow number types. They store and convert; arithmetic happens in float or int.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// Which bit patterns of a float are not finite numbers.
enum class Specials {
  ieee,  ///< the top exponent holds Inf and NaN
  fn,    ///< no Inf; all ones is NaN
  fnuz,  ///< no Inf and no -0, whose pattern is NaN; the bias is one more
};

/// A float narrower than 32 bits. Conversion rounds to nearest even; overflow gives Inf, or NaN
/// where there is none.
template <int ExponentBits, int MantissaBits, Specials Kind = Specials::ieee>
struct NarrowFloat {
  static constexpr int width = 1 + ExponentBits + MantissaBits;
  using Bits = UnsignedOfSize<width / 8>;
  Bits bits;

  NarrowFloat() = default;
  HEDDLE_FUNCTION constexpr explicit NarrowFloat(float value) : bits(encode(value)) {}

  HEDDLE_FUNCTION static constexpr NarrowFloat from_bits(Bits bits) {
    return bit_cast<NarrowFloat>(bits);
  }

  HEDDLE_FUNCTION static constexpr NarrowFloat largest_finite() { return from_bits(largest); }

  HEDDLE_FUNCTION constexpr operator float() const {
    if constexpr (ExponentBits == 8) return bit_cast<float>(u32{bits} << dropped);
    if (in_hardware()) return compiler::from_f16(bits);
    const u32 magnitude = bits & (sign_bit - 1);
    const u32 sign = (bits & sign_bit) << (32 - width);
    if (Kind == Specials::fnuz ? bits == sign_bit : magnitude > largest) {
      const bool infinite = Kind == Specials::ieee && magnitude == largest + 1;
      return bit_cast<float>(sign | (infinite ? 0x7f800000U : 0x7fc00000U));
    }
    const u32 normal = (magnitude << dropped) + rebias;
    if (magnitude >> MantissaBits != 0) return bit_cast<float>(sign | normal);
    const float tiny = bit_cast<float>(normal + (1U << 23)) - bit_cast<float>(smallest_normal);
    return bit_cast<float>(sign | bit_cast<u32>(tiny));
  }

 private:
  static constexpr int dropped = 23 - MantissaBits;
  static constexpr u32 bias = (1U << (ExponentBits - 1)) - (Kind == Specials::fnuz ? 0 : 1);
  static constexpr u32 rebias = (127 - bias) << 23;
  static constexpr u32 smallest_normal = rebias + (1U << 23);
  static constexpr u32 sign_bit = 1U << (width - 1);
  static constexpr u32 nan = Kind == Specials::fnuz ? sign_bit : sign_bit - 1;
  static constexpr u32 largest =
      Kind == Specials::ieee ? sign_bit - (1U << MantissaBits) - 1 : nan - 1;

  HEDDLE_FUNCTION static constexpr bool in_hardware() {
    return compiler::converts_f16 && MantissaBits == 10 && !__builtin_is_constant_evaluated();
  }

  HEDDLE_FUNCTION static constexpr Bits encode(float value) {
    if (in_hardware()) return static_cast<Bits>(compiler::to_f16(value));
    const u32 magnitude = bit_cast<u32>(value) & 0x7fffffffU;
    const u32 sign = bit_cast<u32>(value) >> 31 << (width - 1);
    if (magnitude > 0x7f800000U) return nan;
    u32 code =
        (magnitude - rebias + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
    if (ExponentBits < 8 && magnitude < smallest_normal) {
      // Adding a number whose last place is one subnormal step makes the float unit round.
      constexpr u32 anchor = smallest_normal + (u32{dropped} << 23);
      code = bit_cast<u32>(bit_cast<float>(magnitude) + bit_cast<float>(anchor)) - anchor;
    }
    if (code > largest)
      return static_cast<Bits>(Kind == Specials::ieee ? sign | (largest + 1) : nan);
    return static_cast<Bits>(Kind == Specials::fnuz && code == 0 ? 0 : sign | code);
  }
};

using f32 = float;
using f64 = double;
using f16 = NarrowFloat<5, 10>;
using bf16 = NarrowFloat<8, 7>;
using e4m3 = NarrowFloat<4, 3, Specials::fn>;
using e5m2 = NarrowFloat<5, 2>;
using e4m3fnuz = NarrowFloat<4, 3, Specials::fnuz>;
using e5m2fnuz = NarrowFloat<5, 2, Specials::fnuz>;

/// A float with ten bits of mantissa, as matrix cores read it. Conversion rounds to nearest even.
struct tf32 {
  u32 bits;
  tf32() = default;
  HEDDLE_FUNCTION constexpr explicit tf32(float value) : bits(bit_cast<u32>(value)) {
    const bool nan = (bits & 0x7fffffffU) > 0x7f800000U;
    bits = (nan ? 0x7fffffffU : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
  }
  HEDDLE_FUNCTION constexpr operator float() const { return bit_cast<float>(bits); }
};

/// An unsigned 4-bit integer. In vectors, tiles and views two share a byte, the first in the low
/// half.
struct u4 {
  u8 bits;
  u4() = default;
  HEDDLE_FUNCTION constexpr explicit u4(int value) : bits(static_cast<u8>(value & 15)) {}
  HEDDLE_FUNCTION constexpr operator int() const { return bits; }
};

/// What products of T are summed in.
template <class T>
using SumOf = Choose<OneOf<T, i8, u8, u4>, i32, Choose<Same<T, f64>, f64, float>>;

/// What an epilogue computes in, given the type of the sums or of the output.
template <class T>
using RealOf = Choose<Same<T, f64>, f64, float>;

/// The bits that one element takes in memory.
template <class T>
inline constexpr int bits_of = Same<WithoutConst<T>, u4> ? 4 : 8 * static_cast<int>(sizeof(T));

/// How many elements so many bytes hold.
template <class T>
HEDDLE_FUNCTION constexpr int elements_in(int bytes) {
  return 8 * bytes / bits_of<T>;
}

}  // namespace heddle

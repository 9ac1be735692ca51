// The three kinds of map that every transform comes down to. Each takes its upper dimensions to
// its lower ones, and has:
//
//   Upper, Lower, lengths()     its names, and the upper lengths
//   lower(index)                the lower index
//   step(index, lower, delta)   the change of `lower` when `index` has just moved by `delta`
//   Unit<LowerUnit>             the upper name that is contiguous, given the lower one (or void)
//   grain<LowerUnit>()          what a vector's length along that name must divide
#pragma once

#include "heddle/core/divisor.hpp"
#include "heddle/descriptor/index.hpp"

namespace heddle::detail {

/// Whether a valid upper index can land outside the lower dimension.
enum class Reach { inside, perhaps_outside, outside };

template <class... Names>
using Last = typename decltype((Unqualified<void>{}, ..., Unqualified<Names>{}))::type;

template <class... Names>
HEDDLE_FUNCTION constexpr Unqualified<Last<Names...>> last_of(Dims<Names...>) {
  return {};
}

/// lower = base + the sum of index * stride. `Wide` makes the arithmetic 64-bit.
template <class LowerNames, class UpperNames, class Lengths, class Strides, class Base, Reach How,
          bool Wide>
struct Affine;

template <class... Low, class... Up, class Lengths, class Strides, class Base, Reach How, bool Wide>
struct Affine<Dims<Low...>, Dims<Up...>, Lengths, Strides, Base, How, Wide>
    : Tuple<Lengths, Strides, Base> {
  using Upper = Dims<Up...>;
  using Lower = Dims<Low...>;
  static constexpr Reach reach = How;
  static constexpr bool linear = How != Reach::outside;

  constexpr Affine() = default;
  HEDDLE_FUNCTION constexpr Affine(Lengths lengths, Strides strides, Base base)
      : Tuple<Lengths, Strides, Base>(lengths, strides, base) {}

  HEDDLE_FUNCTION constexpr auto lengths() const { return get<0>(*this); }
  template <class Name>
  HEDDLE_FUNCTION constexpr auto stride() const {
    return get<Name>(get<1>(*this));
  }

  template <class I>
  HEDDLE_FUNCTION constexpr auto lower(const I& index) const {
    return at<Last<Low...>>(sum(base(), index));
  }
  template <class I, class L, class Delta>
  HEDDLE_FUNCTION constexpr auto step(const I&, const L&, const Delta& delta) const {
    return at<Last<Low...>>(sum(0_c, delta));
  }

  /// Whether every valid index lands in [0, length).
  HEDDLE_FUNCTION constexpr bool stays_within(i64 length) const {
    return (i64{base()} + ... + lesser<i64>(travel<Up>(), 0)) >= 0 && highest() < length;
  }
  HEDDLE_FUNCTION constexpr i64 highest() const {
    return (i64{base()} + ... + greater<i64>(travel<Up>(), 0));
  }

  using UnitStrides = decltype((
      Dims<>{} + ... + Choose<Same<decltype(get<Up>(Strides{})), Int<1>>, Dims<Up>, Dims<>>{}));
  template <class LowerUnit>
  using Unit =
      Choose<OneOf<LowerUnit, Low...>, typename decltype(last_of(UnitStrides{}))::type, LowerUnit>;

  template <class LowerUnit>
  HEDDLE_FUNCTION constexpr i64 grain() const {
    if (!OneOf<LowerUnit, Low...>) return 0;
    return (i64{base()} | ... |
            (Same<Up, Unit<LowerUnit>> || travel<Up>() == 0 ? 0 : i64{stride<Up>()}));
  }

 private:
  HEDDLE_FUNCTION constexpr auto base() const { return get<2>(*this); }
  template <class Name>
  HEDDLE_FUNCTION constexpr i64 travel() const {
    return (i64{get<Name>(lengths())} - 1) * stride<Name>();
  }
  template <class Name, class Value>
  HEDDLE_FUNCTION constexpr auto term(Value value) const {
    return pick<Same<Value, Int<0>>>(value, pick<Wide>(widen(value), value) * stride<Name>());
  }
  template <class Start, class I>
  HEDDLE_FUNCTION constexpr auto sum(Start start, [[maybe_unused]] const I& index) const {
    return (start + ... + term<Up>(get_or_zero<Up>(index)));
  }
};

/// A length, ready to divide by. A static one divides by itself.
template <class Length>
struct Radix {
  Length length{};
  Divisor divisor;
  constexpr Radix() = default;
  HEDDLE_FUNCTION constexpr explicit Radix(Length value)
      : length(value), divisor(static_cast<int>(lesser<i64>(value, 0x7fffffff))) {}
  HEDDLE_FUNCTION constexpr explicit Radix(Divisor prepared)
      : length(prepared.value()), divisor(prepared) {}

  HEDDLE_FUNCTION constexpr Length value() const { return length; }
  template <class Value>
  HEDDLE_FUNCTION constexpr auto quotient(Value dividend) const {
    if constexpr (sizeof(+dividend) == 8) {
      return dividend / greater<i64>(length, 1);
    } else {
      return divisor.quotient(dividend);
    }
  }
};
template <i64 Length>
struct Radix<Int<Length>> {
  constexpr Radix() = default;
  HEDDLE_FUNCTION constexpr explicit Radix(Int<Length>) {}

  HEDDLE_FUNCTION constexpr Int<Length> value() const { return {}; }
  template <class Value>
  HEDDLE_FUNCTION constexpr auto quotient(Value dividend) const {
    constexpr Int<greater<i64>(Length, 1)> divisor;
    if constexpr (StaticInteger<Value>) {
      return dividend / divisor;
    } else {
      // Unsigned, so that a power of two is one shift.
      return static_cast<Value>(static_cast<UnsignedOfSize<sizeof(Value)>>(dividend) /
                                divisor.value);
    }
  }
};

/// upper = outer * (the length of inner) + inner
template <class Up, class Outer, class Inner, class Length, class InnerLength>
struct Merge : Tuple<Length, Radix<InnerLength>> {
  using Upper = Dims<Up>;
  using Lower = Dims<Outer, Inner>;
  static constexpr Reach reach = Reach::inside;
  static constexpr bool linear = false;

  constexpr Merge() = default;
  HEDDLE_FUNCTION constexpr Merge(Length length, Radix<InnerLength> inner)
      : Tuple<Length, Radix<InnerLength>>(length, inner) {}

  HEDDLE_FUNCTION constexpr auto lengths() const { return at<Up>(get<0>(*this)); }

  template <class I>
  HEDDLE_FUNCTION constexpr auto lower(const I& index) const {
    const auto value = get<Up>(index);
    const auto outer = radix().quotient(value);
    const auto inner = value - outer * radix().value();
    return at<Outer, Inner>(
        outer,
        static_cast<Choose<StaticInteger<decltype(inner)>, decltype(inner), decltype(+value)>>(
            inner));
  }

  // The digits of a constant delta are loop invariants, which leaves one carry for each step.
  template <class I, class L, class Delta>
  HEDDLE_FUNCTION constexpr auto step(const I&, [[maybe_unused]] const L& below,
                                      const Delta& delta) const {
    if constexpr (Same<decltype(get_or_zero<Up>(delta)), Int<0>>) {
      return at<Outer, Inner>(0_c, 0_c);
    } else {
      const auto digits = floor_digits(+get<Up>(delta));
      const bool carry = get<Inner>(below) >= radix().value() - get<Inner>(digits);
      return at<Outer, Inner>(get<Outer>(digits) + int{carry},
                              get<Inner>(digits) - (carry ? +radix().value() : 0));
    }
  }

  /// As `lower`, for negative values too.
  template <class Value>
  HEDDLE_FUNCTION constexpr auto floor_digits(Value value) const {
    const Value outer = value < 0 ? ~radix().quotient(~value) : radix().quotient(value);
    return at<Outer, Inner>(outer, static_cast<Value>(value - outer * radix().value()));
  }

  template <class LowerUnit>
  using Unit = Choose<Same<LowerUnit, Inner>, Up, Choose<Same<LowerUnit, Outer>, void, LowerUnit>>;
  template <class LowerUnit>
  HEDDLE_FUNCTION constexpr i64 grain() const {
    return Same<LowerUnit, Inner> ? i64{radix().value()} : 0;
  }

 private:
  HEDDLE_FUNCTION constexpr auto radix() const { return get<1>(*this); }
};

/// column ^= (row / Period % Chunks) * Chunk. The row passes through.
template <class Column, class Row, i64 Chunk, i64 Chunks, i64 Period>
struct Swizzle {
  using Upper = Dims<Column>;
  using Lower = Dims<Column>;
  static constexpr Reach reach = Reach::inside;
  static constexpr bool linear = false;

  HEDDLE_FUNCTION constexpr auto lengths() const { return at<>(); }

  template <class I>
  HEDDLE_FUNCTION constexpr auto lower(const I& index) const {
    const auto turn = Radix<Int<Period>>().quotient(get<Row>(index)) & Int<Chunks - 1>{};
    return at<Column>(get<Column>(index) ^ (turn * Int<Chunk>{}));
  }
  template <class I, class L, class Delta>
  HEDDLE_FUNCTION constexpr auto step(const I& index, const L& below, const Delta&) const {
    return at<Column>(get<Column>(lower(index)) - get<Column>(below));
  }

  template <class LowerUnit>
  using Unit = Choose<Same<LowerUnit, Row>, void, LowerUnit>;
  template <class LowerUnit>
  HEDDLE_FUNCTION constexpr i64 grain() const {
    return Same<LowerUnit, Column> ? Chunk : 0;
  }
};

}  // namespace heddle::detail

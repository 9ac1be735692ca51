// Integers by dimension name: positions, lengths, strides and steps. Any type can be a name.
#pragma once

#include "heddle/core/tuple.hpp"

namespace heddle {

template <class... Names>
struct Dims {
  static constexpr int size = sizeof...(Names);
  template <class Name>
  static constexpr int count = (0 + ... + int{Same<Name, Names>});
  template <class Name>
  static constexpr bool has = (Same<Name, Names> || ...);
  static constexpr bool distinct = ((count<Names> == 1) && ...);
  template <class Other>
  static constexpr bool within = (Other::template has<Names> && ...);

  template <class Name>
  HEDDLE_FUNCTION static constexpr int position() {
    int before = 0;
    return ((Same<Name, Names> || (++before, false)) || ...) ? before : -1;
  }
};

template <class... First, class... Second>
HEDDLE_FUNCTION constexpr Dims<First..., Second...> operator+(Dims<First...>, Dims<Second...>) {
  return {};
}
template <class... Names, class... Removed>
HEDDLE_FUNCTION constexpr auto operator-(Dims<Names...>, Dims<Removed...>) {
  return (Dims<>{} + ... + Choose<OneOf<Names, Removed...>, Dims<>, Dims<Names>>{});
}

template <class NameList, class... Values>
struct Index : Tuple<Values...> {
  using Names = NameList;
  constexpr Index() = default;
  HEDDLE_FUNCTION constexpr explicit Index(const Values&... values)
    requires(sizeof...(Values) > 0)
      : Tuple<Values...>(values...) {}
};

/// `at<H, W>(y, 3_c)`: one integer for each name, in any order of names.
template <class... Names, class... Values>
HEDDLE_FUNCTION constexpr auto at(Values... values) {
  constexpr bool paired = sizeof...(Names) == sizeof...(Values);
  static_assert(paired, "heddle: give exactly one value for each dimension name");
  static_assert(Dims<Names...>::distinct, "heddle: a dimension name is repeated");
  static_assert((Integer<Values> && ...), "heddle: indices, lengths and strides are integers");
  if constexpr (paired && (Integer<Values> && ...)) {
    return Index<Dims<Names...>, decltype(as_signed(values))...>(as_signed(values)...);
  } else {
    return Index<Dims<Names...>, Int<Dims<Names>::size>...>();
  }
}

/// The value for `Name`, or a static zero if the index has none.
template <class Name, class Names, class... Values>
HEDDLE_FUNCTION constexpr auto get_or_zero([[maybe_unused]] const Index<Names, Values...>& index) {
  if constexpr (Names::template has<Name>) {
    return get<Names::template position<Name>()>(index);
  } else {
    return Int<0>{};
  }
}

template <class Name, class Names, class... Values>
HEDDLE_FUNCTION constexpr auto get(const Index<Names, Values...>& index) {
  static_assert(Names::template has<Name>, "heddle: the index lacks this dimension");
  return get_or_zero<Name>(index);
}

/// For each of `Names`, the value in `changed` if it has one, else that in `rest`, else zero.
template <class... Names, class Changed, class Rest>
HEDDLE_FUNCTION constexpr auto overlay(Dims<Names...>, const Changed& changed, const Rest& rest) {
  return at<Names...>(
      get_or_zero<Names>(pick<Changed::Names::template has<Names>>(changed, rest))...);
}

}  // namespace heddle

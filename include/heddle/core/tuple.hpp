// A tuple that stores only its dynamic members, and so has one layout on host and device.
#pragma once

#include "heddle/core/static_for.hpp"

namespace heddle {

namespace detail {
// Owner keeps empty bases distinct, so that no compiler pads between them.
template <class Owner, int I, class T>
struct Slot {
  T value{};
  constexpr Slot() = default;
  HEDDLE_FUNCTION constexpr explicit Slot(const T& initial) : value(initial) {}
};
template <class Owner, int I, Static T>
struct Slot<Owner, I, T> {
  constexpr Slot() = default;
  HEDDLE_FUNCTION constexpr explicit Slot(const T&) {}
};

template <class Indices, class... Ts>
struct Slots;
template <int... Is, class... Ts>
struct Slots<Sequence<Is...>, Ts...> : Slot<void(Ts*...), Is, Ts>... {
  constexpr Slots() = default;
  HEDDLE_FUNCTION constexpr explicit Slots(const Ts&... values)
    requires(sizeof...(Ts) > 0)
      : Slot<void(Ts*...), Is, Ts>(values)... {}
};
}  // namespace detail

template <class... Ts>
using Tuple = detail::Slots<MakeSequence<sizeof...(Ts)>, Ts...>;

template <class... Ts>
HEDDLE_FUNCTION constexpr auto tuple_of(const Ts&... values) {
  return Tuple<Ts...>(values...);
}

template <int I, class Owner, class T>
HEDDLE_FUNCTION constexpr T get(const detail::Slot<Owner, I, T>& slot) {
  if constexpr (Static<T>) {
    return T{};
  } else {
    return slot.value;
  }
}

}  // namespace heddle

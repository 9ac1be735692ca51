// A position in a descriptor that moves by increments, so that a loop never divides.
#pragma once

#include "heddle/descriptor/descriptor.hpp"

namespace heddle {

namespace detail {
/// The index at each level of a chain.
template <class I, class Below>
struct Trail {
  I index;
  Below below;
};
template <class I>
struct Trail<I, void> {
  I index;
};

template <class... Names, class... Values>
HEDDLE_FUNCTION constexpr auto dynamic(const Index<Dims<Names...>, Values...>& index) {
  return at<Names...>(+get<Names>(index)...);
}

template <class D, class I>
HEDDLE_FUNCTION constexpr auto trail_at(const D& descriptor, const I& index) {
  if constexpr (Same<D, Memory>) {
    return Trail<I, void>{index};
  } else if constexpr (requires { descriptor.map().floor_digits(0); }) {
    // A cursor may start in the padding before a merged dimension and walk into it.
    using Upper = typename decltype(last_of(typename decltype(descriptor.map())::Upper{}))::type;
    const auto digits = descriptor.map().floor_digits(get<Upper>(index));
    auto below = trail_at(descriptor.inner(),
                          overlay(typename decltype(descriptor.inner())::Names{}, digits, index));
    return Trail<I, decltype(below)>{index, below};
  } else {
    auto below = trail_at(descriptor.inner(), dynamic(descriptor.below(index)));
    return Trail<I, decltype(below)>{index, below};
  }
}

template <class... Names, class... Values, class Delta>
HEDDLE_FUNCTION constexpr void add(Index<Dims<Names...>, Values...>& index,
                                   [[maybe_unused]] const Delta& delta) {
  index = at<Names...>(static_cast<Values>(get<Names>(index) + get_or_zero<Names>(delta))...);
}

template <class D, class T, class Delta>
HEDDLE_FUNCTION constexpr void move(const D& descriptor, T& trail, const Delta& delta) {
  add(trail.index, delta);
  if constexpr (!Same<D, Memory>) {
    const auto change = descriptor.map().step(trail.index, trail.below.index, delta);
    move(descriptor.inner(), trail.below,
         overlay(typename decltype(descriptor.inner())::Names{}, change, delta));
  }
}

template <class D, class T>
HEDDLE_FUNCTION constexpr bool backed(const D& descriptor, const T& trail) {
  if constexpr (Same<D, Memory>) {
    return true;
  } else {
    return descriptor.lands(trail.below.index) && backed(descriptor.inner(), trail.below);
  }
}

template <class T>
HEDDLE_FUNCTION constexpr auto offset_of(const T& trail) {
  if constexpr (requires { trail.below; }) {
    return offset_of(trail.below);
  } else {
    return get<dim::Offset>(trail.index);
  }
}
}  // namespace detail

template <class D, class Trail>
class Cursor {
 public:
  HEDDLE_FUNCTION constexpr Cursor(const D& descriptor, const Trail& trail)
      : descriptor_(descriptor), trail_(trail) {}

  /// `step(at<K>(32_c))`: the dimensions left out stay. Steps may be negative, and may leave the
  /// tensor.
  template <class Delta>
  HEDDLE_FUNCTION constexpr void step(const Delta& delta) {
    static_assert(Delta::Names::template within<typename D::Names>,
                  "heddle: the step names a dimension that the descriptor lacks");
    detail::move(descriptor_, trail_, delta);
  }
  template <class Delta>
  HEDDLE_FUNCTION constexpr Cursor stepped(const Delta& delta) const {
    Cursor copy = *this;
    copy.step(delta);
    return copy;
  }

  HEDDLE_FUNCTION constexpr auto offset() const { return detail::offset_of(trail_); }
  /// As Descriptor::contains.
  HEDDLE_FUNCTION constexpr bool valid() const {
    return descriptor_.within_lengths(trail_.index) && backed();
  }
  /// The same, for an index that the caller knows to lie within the lengths.
  HEDDLE_FUNCTION constexpr bool backed() const { return detail::backed(descriptor_, trail_); }

 private:
  D descriptor_;
  Trail trail_;
};

template <class D, class I>
HEDDLE_FUNCTION constexpr auto cursor(const D& descriptor, const I& index) {
  auto trail = detail::trail_at(descriptor, detail::dynamic(D::checked(index)));
  return Cursor<D, decltype(trail)>(descriptor, trail);
}

}  // namespace heddle

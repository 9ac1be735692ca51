// A descriptor says where a tensor's elements lie: named dimensions, and a chain of maps from them
// down to an offset. One whose lengths are all static is an empty type.
#pragma once

#include "heddle/descriptor/maps.hpp"

namespace heddle {

namespace dim {
/// The one dimension of memory, in elements, on which every chain ends.
struct Offset;
}  // namespace dim

namespace detail {
struct Memory {
  using Names = Dims<dim::Offset>;
  using Unit = dim::Offset;
  static constexpr bool linear = true;
  template <class Name, class I>
  HEDDLE_FUNCTION constexpr auto descend(const I& index) const {
    return get<Name>(index);
  }
  template <class I>
  HEDDLE_FUNCTION constexpr bool backed(const I&) const {
    return true;
  }
  HEDDLE_FUNCTION static constexpr bool fully_backed() { return true; }
  HEDDLE_FUNCTION static constexpr i64 grain() { return 0; }
};

template <class Value, class Length>
HEDDLE_FUNCTION constexpr bool in_range(Value value, Length length) {
  using Unsigned = UnsignedOfSize<sizeof(+value + +length)>;
  return static_cast<Unsigned>(+value) < static_cast<Unsigned>(+length);
}
}  // namespace detail

template <class Inner, class Map>
struct Descriptor : Tuple<Inner, Map> {
  using Names = decltype(typename Inner::Names{} - typename Map::Lower{} + typename Map::Upper{});
  /// The dimension known at compile time to be contiguous in memory, or void.
  using Unit = typename Map::template Unit<typename Inner::Unit>;
  /// Whether the offset is a sum of index times stride.
  static constexpr bool linear = Inner::linear && Map::linear;

  constexpr Descriptor() = default;
  HEDDLE_FUNCTION constexpr Descriptor(const Inner& inner, const Map& map)
      : Tuple<Inner, Map>(inner, map) {}

  template <class Name>
  HEDDLE_FUNCTION constexpr auto length() const {
    static_assert(Names::template has<Name>, "heddle: the descriptor has no such dimension");
    if constexpr (!Names::template has<Name>) {
      return 1_c;
    } else if constexpr (decltype(map().lengths())::Names::template has<Name>) {
      return get<Name>(map().lengths());
    } else {
      return inner().template length<Name>();
    }
  }

  /// In elements. It means nothing where `contains` is false.
  template <class I>
  HEDDLE_FUNCTION constexpr auto offset(const I& index) const {
    return locate<dim::Offset>(index);
  }

  /// The value that `index` gives to a dimension further down the chain.
  template <class Name, class I>
  HEDDLE_FUNCTION constexpr auto locate(const I& index) const {
    return descend<Name>(checked(index));
  }

  /// Whether the index names an element: it lies within the lengths, and not in padding.
  template <class I>
  HEDDLE_FUNCTION constexpr bool contains(const I& index) const {
    return within_lengths(checked(index)) && backed(checked(index));
  }

  /// How far the offset moves with one step along a dimension.
  template <class Name>
  HEDDLE_FUNCTION constexpr i64 stride() const {
    static_assert(linear, "heddle: a merged, padded or swizzled descriptor has no strides");
    static_assert(Names::template has<Name>, "heddle: the descriptor has no such dimension");
    return descend<dim::Offset>(overlay(Names{}, at<Name>(1_c), at<>())) - origin();
  }
  /// The offset of the index that is all zeros.
  HEDDLE_FUNCTION constexpr i64 origin() const {
    return descend<dim::Offset>(overlay(Names{}, at<>(), at<>()));
  }

  /// One more than the greatest offset of the tensor at the bottom of the chain.
  HEDDLE_FUNCTION constexpr i64 span() const {
    if constexpr (Same<Inner, detail::Memory>) {
      return map().highest() + 1;
    } else {
      return inner().span();
    }
  }

  /// Vectors along Unit whose length and start divide this are whole and aligned. Zero means any.
  HEDDLE_FUNCTION constexpr i64 grain() const {
    using Below = typename Inner::Unit;
    const i64 grain = inner().grain() | map().template grain<Below>();
    if constexpr (Map::reach != detail::Reach::inside && Map::Lower::template has<Below>) {
      if (!stays_inside(typename Map::Lower{})) return grain | inner().template length<Below>();
    }
    return grain;
  }

  /// Whether every index within the lengths names an element.
  HEDDLE_FUNCTION constexpr bool fully_backed() const {
    return stays_inside(typename Map::Lower{}) && inner().fully_backed();
  }

  // The rest is for transforms and cursors, and checks no names.

  HEDDLE_FUNCTION constexpr Inner inner() const { return get<0>(*this); }
  HEDDLE_FUNCTION constexpr Map map() const { return get<1>(*this); }

  template <class I>
  HEDDLE_FUNCTION constexpr auto below(const I& index) const {
    return overlay(typename Inner::Names{}, map().lower(index), index);
  }
  template <class Name, class I>
  HEDDLE_FUNCTION constexpr auto descend(const I& index) const {
    if constexpr (Names::template has<Name>) {
      return get<Name>(index);
    } else {
      return inner().template descend<Name>(below(index));
    }
  }
  template <class... Ns, class... Values>
  HEDDLE_FUNCTION constexpr bool within_lengths(
      [[maybe_unused]] const Index<Dims<Ns...>, Values...>& index) const {
    return (detail::in_range(get<Ns>(index), length<Ns>()) && ...);
  }
  /// Whether this map took a valid index to `below` without leaving the inner descriptor.
  template <class I>
  HEDDLE_FUNCTION constexpr bool lands([[maybe_unused]] const I& below) const {
    if constexpr (Map::reach == detail::Reach::inside) {
      return true;
    } else {
      return inner().within_lengths(overlay(typename Map::Lower{}, below, below));
    }
  }
  template <class I>
  HEDDLE_FUNCTION constexpr bool backed(const I& index) const {
    return lands(below(index)) && inner().backed(below(index));
  }

  template <class I>
  HEDDLE_FUNCTION static constexpr auto checked(const I& index) {
    constexpr bool named = requires { typename I::Names; };
    static_assert(named, "heddle: an index names its dimensions, as in at<H, W>(y, x)");
    if constexpr (named) {
      constexpr bool known = I::Names::template within<Names>;
      static_assert(known, "heddle: the index names a dimension that the descriptor lacks");
      static_assert(!known || Names::template within<typename I::Names>,
                    "heddle: the index leaves out a dimension of the descriptor");
      return overlay(Names{}, index, index);
    } else {
      return overlay(Names{}, at<>(), at<>());
    }
  }

 private:
  template <class... Low>
  HEDDLE_FUNCTION constexpr bool stays_inside(Dims<Low...>) const {
    if constexpr (Map::reach == detail::Reach::inside) {
      return true;
    } else {
      return map().stays_within(inner().template length<Low>()...);
    }
  }
};

namespace detail {
/// `from` with an affine map on top.
template <class Lower, Reach How = Reach::inside, bool Wide = false, class D, class Lengths,
          class Strides, class Base = Int<0>>
HEDDLE_FUNCTION constexpr auto affine(const D& from, Lengths lengths, Strides strides,
                                      Base base = {}) {
  using Map = Affine<Lower, typename Lengths::Names, Lengths, Strides, Base, How, Wide>;
  return Descriptor<D, Map>(from, Map(lengths, strides, base));
}

template <class Strides, class... Names, class... Lengths>
HEDDLE_FUNCTION constexpr bool needs_wide_offsets(const Index<Dims<Names...>, Lengths...>*) {
  if constexpr (Static<Strides> && (Static<Lengths> && ...)) {
    return (0 + ... +
            (i64{Lengths{}} * greater<i64>(get<Names>(Strides{}), -get<Names>(Strides{})))) >
           0x7fffffff;
  } else {
    return true;
  }
}

template <class Names, class... Lengths>
HEDDLE_FUNCTION constexpr bool has_negative(const Index<Names, Lengths...>*) {
  return ((static_cast<i64>(Lengths{}) < 0) || ...);
}

template <class Name, class... Names, class... Lengths>
HEDDLE_FUNCTION constexpr auto product_after(const Index<Dims<Names...>, Lengths...>& lengths) {
  using All = Dims<Names...>;
  return (1_c * ... *
          pick<(All::template position<Names>() > All::template position<Name>())>(
              widen(get<Names>(lengths)), 1_c));
}
}  // namespace detail

/// `strided(at<M, K>(m, k), at<M, K>(ld, 1_c))`. Offsets are 64-bit unless the tensor is static and
/// small.
template <class Lengths, class Strides>
HEDDLE_FUNCTION constexpr auto strided(Lengths lengths, Strides strides) {
  using Names = typename Lengths::Names;
  static_assert(
      Names::template within<typename Strides::Names> && Strides::Names::template within<Names>,
      "heddle: lengths and strides must name the same dimensions");
  static_assert(!detail::has_negative(static_cast<const Lengths*>(nullptr)),
                "heddle: a length is zero or more");
  using Ordered = decltype(overlay(Names{}, strides, strides));
  constexpr bool wide = detail::needs_wide_offsets<Ordered>(static_cast<const Lengths*>(nullptr));
  return detail::affine<Dims<dim::Offset>, detail::Reach::inside, wide>(
      detail::Memory{}, lengths, overlay(Names{}, strides, strides));
}

/// `packed<N, H, W, C>(n, h, w, 64_c)`: row-major, with no gaps.
template <class... Names, class... Values>
HEDDLE_FUNCTION constexpr auto packed(Values... values) {
  const auto lengths = at<Names...>(values...);
  if constexpr (Dims<Names...>::distinct) {
    return strided(lengths, at<Names...>(detail::product_after<Names>(lengths)...));
  } else {
    return strided(at<>(), at<>());
  }
}

}  // namespace heddle

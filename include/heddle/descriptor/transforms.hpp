// Transforms give a descriptor or a view new dimensions, and move no data: `image | pad<H>(1, 1)`.
// A new dimension may take the name of one that it replaces.
#pragma once

#include "heddle/descriptor/descriptor.hpp"

namespace heddle {

/// A transform that waits for its descriptor. It needs the dimensions `Old`, and adds `New`.
template <class Old, class New, class Apply>
struct Transform {
  Apply apply;
};

template <class Inner, class Map, class Old, class New, class Apply>
HEDDLE_FUNCTION constexpr auto operator|(const Descriptor<Inner, Map>& descriptor,
                                         const Transform<Old, New, Apply>& transform) {
  using Names = typename Descriptor<Inner, Map>::Names;
  constexpr bool found = Old::template within<Names>;
  constexpr bool distinct = Old::distinct && decltype(Names{} - Old{} + New{})::distinct;
  static_assert(found, "heddle: the transform names a dimension that the descriptor lacks");
  static_assert(!found || distinct, "heddle: the transform would repeat a dimension name");
  if constexpr (found && distinct) {
    return transform.apply(descriptor);
  } else {
    return descriptor;
  }
}

namespace detail {
template <class Old, class New, class Apply>
HEDDLE_FUNCTION constexpr auto transform(Apply apply) {
  return Transform<Old, New, Apply>{apply};
}

/// The name of the outer digits while a merge takes them in, one at a time.
template <class... Names>
struct Merged;

template <class Up, class Outer, class Inner, class... Rest, class D, class... Prepared>
HEDDLE_FUNCTION constexpr auto merge_all(const D& from, const Prepared&... prepared) {
  using Name = Choose<sizeof...(Rest) == 0, Up, Merged<Outer, Inner>>;
  const auto inner = from.template length<Inner>();
  const auto length = widen(from.template length<Outer>()) * inner;
  using InnerLength = WithoutConst<decltype(inner)>;
  constexpr int place = int{sizeof...(Prepared)} - int{sizeof...(Rest)};
  const Radix<InnerLength> radix(get<greater(place, 0)>(tuple_of(inner, prepared...)));
  const Merge<Name, Outer, Inner, WithoutConst<decltype(length)>, InnerLength> pair(length, radix);
  if constexpr (sizeof...(Rest) == 0) {
    return Descriptor(from, pair);
  } else {
    return merge_all<Up, Name, Rest...>(Descriptor(from, pair), prepared...);
  }
}

template <class... Values>
HEDDLE_FUNCTION constexpr bool static_values_positive() {
  return ((!StaticInteger<Values> || Values{} > 0) && ...);
}
}  // namespace detail

/// Keeps `length` positions from `begin` on. What hangs over an end counts as outside.
template <class Name, Integer Begin, Integer Length>
HEDDLE_FUNCTION constexpr auto slice(Begin begin, Length length) {
  return detail::transform<Dims<Name>, Dims<Name>>([=](const auto& from) {
    return detail::affine<Dims<Name>, detail::Reach::perhaps_outside>(
        from, at<Name>(length), at<Name>(1_c), as_signed(begin));
  });
}

/// Adds positions that count as outside at both ends.
template <class Name, Integer Before, Integer After>
HEDDLE_FUNCTION constexpr auto pad(Before before, After after) {
  return detail::transform<Dims<Name>, Dims<Name>>([=](const auto& from) {
    const auto length = from.template length<Name>() + as_signed(before) + as_signed(after);
    return detail::affine<Dims<Name>, detail::Reach::outside>(from, at<Name>(length), at<Name>(1_c),
                                                              -as_signed(before));
  });
}

/// Name = Outer * inner_length + Inner. The last Outer may be partly outside.
template <class Name, class Outer, class Inner, Integer Length>
HEDDLE_FUNCTION constexpr auto split(Length inner_length) {
  static_assert(detail::static_values_positive<Length>(), "heddle: split needs a positive length");
  return detail::transform<Dims<Name>, Dims<Outer, Inner>>([=](const auto& from) {
    const auto length = from.template length<Name>();
    const auto inner = as_signed(inner_length);
    constexpr bool exact = Same<decltype(length % inner), Int<0>>;
    constexpr auto reach = exact ? detail::Reach::inside : detail::Reach::perhaps_outside;
    return detail::affine<Dims<Name>, reach, sizeof(+length) == 8>(
        from, at<Outer, Inner>(ceil_div(length, inner), inner), at<Outer, Inner>(inner, 1_c));
  });
}

/// Joins two or more dimensions into `Name`, the last one fastest. A kernel that builds its own
/// descriptor passes the dynamic lengths of the last parts as Divisors that the host has prepared.
template <class Name, class... Parts, class... Prepared>
HEDDLE_FUNCTION constexpr auto merge(Prepared... prepared) {
  static_assert(sizeof...(Parts) >= 2,
                "heddle: merge takes the new name, then two or more old ones");
  return detail::transform<Dims<Parts...>, Dims<Name>>([=](const auto& from) {
    if constexpr (sizeof...(Parts) >= 2) {
      return detail::merge_all<Name, Parts...>(from, prepared...);
    } else {
      return from;
    }
  });
}

/// Name = Place * stride + Tap * dilation, for each Place where all the taps fit.
template <class Name, class Place, class Tap, Integer Taps, Integer Stride = Int<1>,
          Integer Dilation = Int<1>>
HEDDLE_FUNCTION constexpr auto window(Taps taps, Stride stride = {}, Dilation dilation = {}) {
  static_assert(detail::static_values_positive<Taps, Stride, Dilation>(),
                "heddle: a window needs positive taps, stride and dilation");
  return detail::transform<Dims<Name>, Dims<Place, Tap>>([=](const auto& from) {
    const auto length = from.template length<Name>();
    const auto room = length - (as_signed(taps) - 1_c) * as_signed(dilation);
    const auto places = ceil_div(at_least_zero(room), as_signed(stride));
    return detail::affine<Dims<Name>, detail::Reach::inside, sizeof(+length) == 8>(
        from, at<Place, Tap>(places, taps), at<Place, Tap>(stride, dilation));
  });
}

/// Name = first + Place * stride + Tap * dilation: a window with any number of places, for which
/// what hangs over an end is padding.
template <class Name, class Place, class Tap>
HEDDLE_FUNCTION constexpr auto slide(int places, int taps, int stride, int dilation, int first) {
  return detail::transform<Dims<Name>, Dims<Place, Tap>>([=](const auto& from) {
    return detail::affine<Dims<Name>, detail::Reach::outside>(
        from, at<Place, Tap>(places, taps), at<Place, Tap>(stride, dilation), first);
  });
}

/// Adds a dimension along which the same elements repeat.
template <class Name, Integer Length>
HEDDLE_FUNCTION constexpr auto broadcast(Length length) {
  return detail::transform<Dims<>, Dims<Name>>([=](const auto& from) {
    return detail::affine<Dims<>>(from, at<Name>(length), at<Name>(0_c));
  });
}

/// Removes a dimension by choosing one position of it.
template <class Name, Integer Position>
HEDDLE_FUNCTION constexpr auto fix(Position position) {
  return detail::transform<Dims<Name>, Dims<>>([=](const auto& from) {
    return detail::affine<Dims<Name>, detail::Reach::perhaps_outside>(from, at<>(), at<>(),
                                                                      as_signed(position));
  });
}

template <class Old, class New>
HEDDLE_FUNCTION constexpr auto rename() {
  return detail::transform<Dims<Old>, Dims<New>>([](const auto& from) {
    return detail::affine<Dims<Old>>(from, at<New>(from.template length<Old>()), at<New>(1_c));
  });
}

/// Permutes each row's chunks of `Chunk` columns, so that a column's elements fall in different
/// banks: chunk c of row r moves to c ^ (r / Period % the number of chunks).
template <class Column, class Row, i64 Chunk, i64 Period = 1>
HEDDLE_FUNCTION constexpr auto swizzle(Int<Chunk>, Int<Period> = {}) {
  return detail::transform<Dims<Column, Row>, Dims<Column, Row>>([](const auto& from) {
    using Length = decltype(from.template length<Column>());
    static_assert(StaticInteger<Length> && is_power_of_two(Length{}) && is_power_of_two(Chunk) &&
                      is_power_of_two(Period) && Chunk <= Length{},
                  "heddle: a swizzle's columns, chunk and period are static powers of two");
    constexpr i64 chunks = Length{} / greater<i64>(Chunk, 1);
    return Descriptor(from, detail::Swizzle<Column, Row, Chunk, chunks, Period>{});
  });
}

}  // namespace heddle

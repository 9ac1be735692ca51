// What host code needs to know of a view, in the plain forms that the runtime uses too.
#pragma once

#include "heddle/descriptor/window_views.hpp"
#include "heddle/op/operand_access.hpp"
#include "heddle/op/overlap.hpp"

namespace heddle {

/// The length of a dimension, or `otherwise` if the view lacks it.
template <class Name, class V>
i64 length_or([[maybe_unused]] const V& tensor, i64 otherwise) {
  if constexpr (V::Names::template has<Name>) {
    return tensor.template length<Name>();
  } else {
    return otherwise;
  }
}

/// Whether the `others` have `whole`'s lengths, or 1 where it lacks one, along those names that
/// they have.
template <class... Names, class Whole, class... Others>
bool lengths_agree(Dims<Names...>, const Whole& whole, const Others&... others) {
  const auto agrees = [&]([[maybe_unused]] const auto& other) {
    return ((length_or<Names>(other, length_or<Names>(whole, 1)) == length_or<Names>(whole, 1)) &&
            ...);
  };
  return (agrees(others) && ...);
}

/// Any view with the dimensions X and Y, X being the contiguous one if either is. One without
/// strides is given strides that say only how it is aligned.
template <class X, class Y, class V>
StridedOperand operand_of(const V& tensor) {
  const auto layout = tensor.descriptor();
  StridedOperand operand{.data = tensor.data(), .element_bits = bits_of<typename V::Element>};
  int dimension = 0;
  const auto describe = [&]<class Name>(Dims<Name>) {
    operand.extents[dimension] = length_or<Name>(tensor, 1);
    if constexpr (V::Layout::linear && V::Names::template has<Name>)
      operand.strides[dimension] = layout.template stride<Name>();
    ++dimension;
  };
  describe(Dims<X>{}), describe(Dims<Y>{});
  describe(Dims<dim::Batch>{}), describe(Dims<dim::Batch1>{}), describe(Dims<dim::Batch2>{});
  if constexpr (V::Layout::linear) {
    operand.data = tensor.address(layout.origin());
    if (layout.fully_backed() && layout.origin() * operand.element_bits % 8 == 0) return operand;
    operand.data = tensor.data();
  }
  operand.strides[0] = Same<typename V::Layout::Unit, X> ? 1 : 0;
  operand.extents[1] = 2;
  operand.strides[1] = -power_of_two_in(layout.grain(), 32);
  return operand;
}

template <class X, class Y, WindowForm Form, class V>
StridedOperand operand_of(const Windowed<Form, V>& matrix) {
  // The matrix is [M, K], [N, K] or [M, N].
  constexpr bool along_rows = Same<X, dim::M> || Same<Y, dim::K>;
  return operand_of(matrix.data(), bits_of<typename V::Element>, Form, matrix.window,
                    along_rows != Form.transposed);
}

namespace detail {
template <class... Axes, class T, class D>
Footprint footprint_of(Dims<Axes...>, T* data, const D& layout) {
  if constexpr (D::linear) {
    Footprint footprint{.data = view(data, layout).address(layout.origin()),
                        .element_bytes = sizeof(T)};
    (footprint.add(layout.template length<Axes>(), layout.template stride<Axes>()), ...);
    if constexpr (bits_of<T> == 4) footprint = footprint.of_nibbles(layout.origin() & 1);
    if (layout.fully_backed() || footprint.empty()) return footprint;
  }
  using Inner = decltype(layout.inner());
  if constexpr (Same<Inner, Memory>) {
    return {};  // never reached, since the lowest map is linear and fully backed
  } else {
    return footprint_of(typename Inner::Names{}, data, layout.inner());
  }
}

/// Whether one map takes two indices to the same place, as a window or a broadcast may.
template <class... Up, class Map>
bool map_repeats(Dims<Up...>, [[maybe_unused]] const Map& map) {
  Footprint places;
  if constexpr (requires { typename Map::UnitStrides; })
    (places.add(get<Up>(map.lengths()), map.template stride<Up>()), ...);
  return overlaps_itself(places);
}

template <class T, class D>
bool repeats(T* data, const D& layout) {
  if constexpr (D::linear) {
    if (layout.fully_backed())
      return overlaps_itself(footprint_of(typename D::Names{}, data, layout));
  }
  using Map = decltype(layout.map());
  if constexpr (!Same<decltype(layout.inner()), Memory>) {
    if (repeats(data, layout.inner())) return true;
  }
  return map_repeats(typename Map::Upper{}, layout.map());
}
}  // namespace detail

/// Above a merge, a pad, a swizzle or a slice that hangs over, that of the strided tensor beneath.
template <class V>
Footprint footprint_of(const V& tensor) {
  return detail::footprint_of(typename V::Names{}, tensor.data(), tensor.descriptor());
}

/// Whether two indices of the view name one element.
template <class T, class Space, class D>
bool overlaps_itself(const View<T, Space, D>& tensor) {
  return detail::repeats(tensor.data(), tensor.descriptor());
}

}  // namespace heddle

// What host code needs to know of a view, in the plain forms that the runtime uses too.
#pragma once

#include "heddle/descriptor/gemm_dims.hpp"
#include "heddle/descriptor/view.hpp"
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

/// Any view with the dimensions X and Y, X being the contiguous one if either is. One without
/// strides is given strides that say only how it is aligned.
template <class X, class Y, class V>
StridedOperand operand_of(const V& tensor) {
  const auto layout = tensor.descriptor();
  StridedOperand operand{.data = tensor.data(), .element_bytes = sizeof(typename V::Element)};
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
    if (layout.fully_backed()) return operand;
    operand.data = tensor.data();
  }
  operand.strides[0] = Same<typename V::Layout::Unit, X> ? 1 : 0;
  operand.extents[1] = 2;
  operand.strides[1] = -power_of_two_in(layout.grain(), 16);
  return operand;
}

namespace detail {
template <class... Axes, class T, class D>
Footprint footprint_of(Dims<Axes...>, T* data, const D& layout) {
  if constexpr (D::linear) {
    Footprint footprint{.data = data + layout.origin(), .element_bytes = sizeof(T)};
    (footprint.add(layout.template length<Axes>(), layout.template stride<Axes>()), ...);
    return footprint;
  } else {
    return footprint_of(typename decltype(layout.inner())::Names{}, data, layout.inner());
  }
}
}  // namespace detail

/// Above a merge, pad or swizzle, that of the strided tensor beneath.
template <class V>
Footprint footprint_of(const V& tensor) {
  return detail::footprint_of(typename V::Names{}, tensor.data(), tensor.descriptor());
}

}  // namespace heddle

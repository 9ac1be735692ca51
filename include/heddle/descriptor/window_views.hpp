// The descriptors of a convolution. docs/convolution.md explains them.
#pragma once

#include "heddle/core/static_for.hpp"
#include "heddle/descriptor/gemm_dims.hpp"
#include "heddle/descriptor/view.hpp"
#include "heddle/descriptor/window.hpp"

namespace heddle {

namespace conv_dim {
struct Image;
struct Filter;
struct Channel;
template <int>
struct Axis;  ///< Axis<0> is the slowest
template <int>
struct Place;
template <int>
struct Tap;
}  // namespace conv_dim

/// A view that remembers its geometry, from which the copy engine can load it.
template <WindowForm Form, class V>
struct Windowed : V {
  static constexpr WindowForm form = Form;
  Window window;
};

template <class V>
inline constexpr WindowForm window_form_of{};
template <class V>
  requires requires { V::form; }
inline constexpr WindowForm window_form_of<V> = V::form;

namespace detail {
template <WindowKind Kind, class Line, class Column, class Unit, class T, int... As>
HEDDLE_FUNCTION constexpr auto window_view(T* data, const Window& w, Sequence<As...>) {
  using namespace conv_dim;
  using dim::Batch;
  constexpr bool of_filters = Kind == WindowKind::filters, of_pixels = Kind == WindowKind::pixels,
                 along_lines = Same<Unit, Line>;
  const auto tensor =
      view(data, strided(at<Batch, Image, Axis<As>..., Channel>(w.groups, w.images.value(),
                                                                w.axes[As].extent..., w.channels),
                         at<Batch, Image, Axis<As>..., Channel>(
                             w.group_pitch, pick < along_lines && of_filters > (1_c, w.image_pitch),
                             pick < along_lines && of_pixels &&
                                 As + 1 == sizeof...(As) > (1_c, w.axes[As].pitch)...,
                             pick<Same<Unit, Column>>(1_c, w.channel_pitch))));
  if constexpr (of_pixels) {
    return tensor | merge<Line, Image, Axis<As>...>(w.axes[As].places...) |
           rename<Channel, Column>();
  } else {
    const auto taps = (tensor | ... |
                       slide<Axis<As>, Place<As>, Tap<As>>(
                           w.axes[As].places.value(), w.axes[As].taps.value(), w.axes[As].stride,
                           w.axes[As].dilation, w.axes[As].first)) |
                      pad<Channel>(0_c, w.tap_columns.value() - w.channels) |
                      merge<Column, Tap<As>..., Channel>(w.axes[As].taps..., w.tap_columns);
    if constexpr (of_filters) {
      return (taps | ... | fix<Place<As>>(0_c)) | rename<Image, Line>();
    } else {
      return taps | merge<Line, Image, Place<As>...>(w.axes[As].places...);
    }
  }
}
}  // namespace detail

/// The matrix [Row, Column] for each group, which is its Batch. `Unit` is the one of the two that
/// is known to be contiguous, or void.
template <WindowForm Form, class Row, class Column, class Unit, class T>
HEDDLE_FUNCTION constexpr auto window_view(T* data, const Window& window) {
  const auto matrix = detail::window_view<Form.kind, Choose<Form.transposed, Column, Row>,
                                          Choose<Form.transposed, Row, Column>, Unit>(
      data, window, MakeSequence<Form.rank>{});
  return Windowed<Form, WithoutConst<decltype(matrix)>>{matrix, window};
}

}  // namespace heddle

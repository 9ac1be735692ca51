// The convolution device op, for strided views x[Image, Channel, Axis<0>, ...], y of the same
// dimensions, and w[Filter, Channel, Axis<0>, ...], named from heddle::conv_dim.
#pragma once

#include <utility>
#include <vector>

#include "heddle/op/conv_setup.hpp"
#include "heddle/op/gemm.hpp"

namespace heddle {

template <int Rank>
struct ConvGeometry {
  ConvAxis axes[Rank];
  int groups = 1;
};

template <ConvPass Pass, class X, class W, class Y, class Epilogue, Config... Wanted>
class ConvOp {
  using Channel = conv_dim::Channel;
  static constexpr int rank = X::Names::size - 2;
  static_assert(rank >= 1 && rank <= Window::max_rank && X::Layout::linear && W::Layout::linear &&
                    Y::Layout::linear && W::Names::size == rank + 2 && Y::Names::size == rank + 2,
                "heddle: a convolution takes views with strides and the same one to three axes");
  static constexpr bool of_data = Pass == ConvPass::backward_data,
                        of_weights = Pass == ConvPass::backward_weight;

  template <WindowKind Kind, class Row, class Column, class V>
  static auto matrix(const V& tensor, const WindowedTensor& part) {
    constexpr bool turned = of_weights && Kind != WindowKind::filters;
    constexpr bool along_rows = turned || (of_data && Kind == WindowKind::filters);
    using Unit =
        Choose<Same<typename V::Layout::Unit, Channel>, Choose<along_rows, Row, Column>, void>;
    return window_view<WindowForm{Kind, rank, turned}, Row, Column, Unit>(
        tensor.address(tensor.descriptor().origin() + part.offset), part.window);
  }

  static auto gemm_of(const X& x, const W& w, const Y& y, const ConvPiece& piece,
                      const Epilogue& epilogue) {
    using namespace dim;
    using enum WindowKind;
    if constexpr (of_weights) {
      return make_gemm<Wanted...>(matrix<patches, M, K>(y, piece.pixels),
                                  matrix<patches, N, K>(x, piece.patches),
                                  matrix<filters, M, N>(w, piece.filters), epilogue);
    } else {
      return make_gemm<Wanted...>(matrix<patches, M, K>(pick<of_data>(y, x), piece.patches),
                                  matrix<filters, N, K>(w, piece.filters),
                                  matrix<pixels, M, N>(pick<of_data>(x, y), piece.pixels),
                                  epilogue);
    }
  }

 public:
  ConvOp(const X& x, const W& w, const Y& y, const ConvGeometry<rank>& geometry,
         const Epilogue& epilogue) {
    constexpr MakeSequence<rank> axes;
    ConvShape shape{Pass, rank, geometry.groups};
    for (int i = 0; i < rank; ++i) shape.axes[i] = geometry.axes[i];
    if (!describe<conv_dim::Image>(x, 1, shape.groups, shape.x, axes) ||
        !describe<conv_dim::Filter>(w, 0, shape.groups, shape.w, axes) ||
        !describe<conv_dim::Image>(y, 1, shape.groups, shape.y, axes)) {
      why_ = "the groups do not divide the channels, or a view is too long or leaves its tensor";
    } else if (!agrees(shape)) {
      why_ = "the lengths of x, w and y do not follow from each other and the geometry";
    } else if (!shape.for_each_piece([&](ConvPiece piece) {
                 // The copy engine loads each tap in whole tiles.
                 constexpr int tile = elements_in<typename W::Element>(128);
                 const int channels = piece.patches.window.channels;
                 if (heddle::describe(build_target).tma && shape.groups == 1 && 4 * channels > tile)
                   piece.pad_taps(round_up(channels, tile));
                 gemms_.push_back(gemm_of(x, w, y, piece, epilogue));
               })) {
      why_ = "the strides give more than 4096 phases";
    }
  }

  /// Why `run` would refuse, in words, or null.
  const char* unsupported() const {
    const char* why = why_;
    for (const auto& gemm : gemms_) why = why != nullptr ? why : gemm.unsupported();
    return why;
  }
  i64 workspace_bytes() const {
    i64 most = 0;
    for (const auto& gemm : gemms_) most = greater(most, gemm.workspace_bytes());
    return most;
  }
  void run(void* workspace = nullptr, Stream stream = nullptr) const {
    if (const char* why = unsupported()) throw Error(why);
    for (const auto& gemm : gemms_) gemm.run(workspace, stream);
  }

 private:
  template <class Outer, class V, int... As>
  static bool describe(const V& tensor, int grouped, int groups, ConvTensor& to, Sequence<As...>) {
    using conv_dim::Axis;
    const auto layout = tensor.descriptor();
    to = {{layout.template length<Outer>(), layout.template length<Channel>(),
           layout.template length<Axis<As>>()...},
          {layout.template stride<Outer>(), layout.template stride<Channel>(),
           layout.template stride<Axis<As>>()...}};
    if (groups < 1 || to.extents[grouped] % groups != 0 || !layout.fully_backed()) return false;
    to.extents[grouped] /= groups;
    to.group_stride = to.extents[grouped] * to.strides[grouped];
    i64 bits = 0;
    for (const i64 extent : to.extents) bits |= extent;
    return bits >= 0 && bits < ConvShape::longest;
  }

  static bool agrees(const ConvShape& shape) {
    const i64 *x = shape.x.extents, *w = shape.w.extents, *y = shape.y.extents;
    for (int i = 2; i < rank + 2; ++i) {
      const ConvAxis& axis = shape.axes[i - 2];
      if (!axis.valid() || w[i] < 1 || axis.covered_by(w[i]) > axis.padded(x[i]) ||
          axis.padded(x[i]) >= ConvShape::longest || y[i] != axis.places(x[i], w[i]))
        return false;
    }
    return x[0] == y[0] && x[1] == w[1] && y[1] == w[0];
  }

  using Gemm = decltype(gemm_of(std::declval<X>(), std::declval<W>(), std::declval<Y>(), {},
                                std::declval<Epilogue>()));
  const char* why_ = nullptr;
  std::vector<Gemm> gemms_;
};

/// As `make_gemm`: with no config, the op takes any strides, and with one it is exactly that
/// kernel.
template <ConvPass Pass = ConvPass::forward, Config... Wanted, class X, class W, class Y,
          class Epilogue = Chain<>>
auto make_conv(const X& x, const W& w, const Y& y,
               const ConvGeometry<X::Names::size - 2>& geometry = {},
               const Epilogue& epilogue = {}) {
  return ConvOp<Pass, X, W, Y, Epilogue, Wanted...>(x, w, y, geometry, epilogue);
}

}  // namespace heddle

// Targets: sm_90a gfx942
// The convolution device op, against plain loops.
#include "heddle/op/conv.hpp"

#include "op/gemm_check.hpp"

namespace heddle::test {
namespace {

using conv_dim::Channel, conv_dim::Filter, conv_dim::Image;
using H = conv_dim::Axis<0>;
using W = conv_dim::Axis<1>;

/// Calls `term(x's index, w's, y's)` for each product of the forward pass.
template <class V, class F, class Term>
void for_each_term(const V& y, const F& w, const ConvGeometry<2>& geometry, Term term) {
  const auto all = packed<Image, Filter, H, W, Channel, dim::M, dim::N>(
      y.template length<Image>(), w.template length<Filter>(), y.template length<H>(),
      y.template length<W>(), w.template length<Channel>(), w.template length<H>(),
      w.template length<W>());
  const auto flat = all | merge<K, Image, Filter, H, W, Channel, dim::M, dim::N>();
  const auto position = [](const ConvAxis& axis, int place, int tap) {
    return place * axis.stride - axis.before + tap * axis.dilation;
  };
  for (int i = 0; i < flat.template length<K>(); ++i) {
    const auto digit = [&]<class Name>(Dims<Name>) { return flat.template locate<Name>(at<K>(i)); };
    const int n = digit(Dims<Image>{}), k = digit(Dims<Filter>{}), p = digit(Dims<H>{}),
              q = digit(Dims<W>{}), c = digit(Dims<Channel>{}), r = digit(Dims<M>{}),
              s = digit(Dims<N>{});
    const int group = k / (w.template length<Filter>() / geometry.groups);
    term(at<Image, Channel, H, W>(n, group * w.template length<Channel>() + c,
                                  position(geometry.axes[0], p, r),
                                  position(geometry.axes[1], q, s)),
         at<Filter, Channel, H, W>(k, c, r, s), at<Image, Channel, H, W>(n, k, p, q));
  }
}

/// Sums of these small integers are exact. The output starts as numbers, which the op replaces.
template <ConvPass Pass>
void check_pass(const ConvGeometry<2>& geometry, int channels) {
  Random random("conv op");
  constexpr int images = 2, height = 7, width = 6, filters = 24;
  auto x = matrix<f16>(packed<Image, H, W, Channel>(images, height, width, channels), random);
  auto w =
      matrix<f16>(packed<Filter, H, W, Channel>(filters, 3, 2, channels / geometry.groups), random);
  auto y = matrix<f16>(
      packed<Image, H, W, Channel>(images, static_cast<int>(geometry.axes[0].places(height, 3)),
                                   static_cast<int>(geometry.axes[1].places(width, 2)), filters),
      random);
  const auto op = make_conv<Pass>(x.on_device(), w.on_device(), y.on_device(), geometry);
  ASSERT_STREQ(op.unsupported(), nullptr);
  op.run();

  const auto hx = x.on_host(), hy = y.on_host();
  const auto hw = w.on_host();
  const auto clear = [](const auto& tensor) {
    std::fill_n(tensor.data(), tensor.descriptor().span(), 0.0F);
  };
  Pass == ConvPass::forward ? clear(hy) : Pass == ConvPass::backward_data ? clear(hx) : clear(hw);
  for_each_term(hy, hw, geometry, [&](auto in, auto tap, auto out) {
    if (Pass == ConvPass::forward) hy.set(out, hy[out] + hx[in] * hw[tap]);
    if (Pass == ConvPass::backward_data) hx.set(in, hx[in] + hy[out] * hw[tap]);
    if (Pass == ConvPass::backward_weight) hw.set(tap, hw[tap] + hy[out] * hx[in]);
  });
  x.expect_same_on_both(), w.expect_same_on_both(), y.expect_same_on_both();
}

template <ConvPass Pass>
void check_geometries() {
  check_pass<Pass>({{{1, 1}, {1, 0, 1}}}, 40);
  check_pass<Pass>({{{2, 2, 0, 2}, {3, 1}}}, 64);
  check_pass<Pass>({{{2, 1}, {1, 0, 0, 2}}, 3}, 9);
}

TEST(ConvOp, Forward) { check_geometries<ConvPass::forward>(); }
TEST(ConvOp, BackwardData) { check_geometries<ConvPass::backward_data>(); }
TEST(ConvOp, BackwardWeight) { check_geometries<ConvPass::backward_weight>(); }

TEST(ConvOp, SaysWhyItRefuses) {
  Random random("conv op");
  auto x = matrix<f16>(packed<Image, H, W, Channel>(1, 4, 4, 8), random);
  auto w = matrix<f16>(packed<Filter, H, W, Channel>(8, 3, 3, 8), random);
  const auto why = [&](const ConvGeometry<2>& geometry) {
    return make_conv(x.on_device(), w.on_device(), x.on_device(), geometry).unsupported();
  };
  EXPECT_THAT(why({}), testing::HasSubstr("do not follow"));
  EXPECT_THAT(why({{}, 3}), testing::HasSubstr("groups do not divide"));
  EXPECT_THAT(why({{{1, 1}, {1, 1}}}), testing::HasSubstr("overlaps"));
}

}  // namespace
}  // namespace heddle::test

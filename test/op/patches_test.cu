// The device op on a descriptor that has no strides: a convolution is a GEMM of image patches.
#include "op/gemm_check.hpp"

namespace heddle::test {

struct Image;
struct H;
struct W;
struct C;
struct Ho;
struct Wo;
struct R;
struct S;

namespace {

auto patches(int images, int height, int width, int channels, int stride) {
  return packed<Image, H, W, C>(images, height, width, channels) | pad<H>(1_c, 1_c) |
         pad<W>(1_c, 1_c) | window<H, Ho, R>(3_c, stride) | window<W, Wo, S>(3_c, stride) |
         merge<M, Image, Ho, Wo>() | merge<K, R, S, C>();
}

TEST(DeviceOp, ReadsImagePatchesInVectors) {
  constexpr Config vectors{.tile = {64, 64, 32}, .align = {8, 8}};
  Random random("convolution");
  const auto up_to = [&](int most) { return static_cast<int>(random.between(1, most)); };
  for (int i = 0; i < cases(6); ++i) {
    const int images = up_to(2), height = up_to(9), width = up_to(9), filters = up_to(20);
    const int channels = i == 0 ? 12 : 8 * up_to(3);
    const auto layout = patches(images, height, width, channels, 1 + i % 2);
    auto a = matrix<f16>(layout, random);
    auto b = matrix<f16>(packed<N, K>(filters, layout.length<K>()), random);
    auto c = matrix<float>(packed<M, N>(layout.length<M>(), filters), random);
    const auto op = make_gemm<vectors>(a.on_device(), b.on_device(), c.on_device());
    if (channels % 8 == 0) {
      check(op, a, b, c, plain_sum);
    } else {
      EXPECT_THAT(op.unsupported(), testing::HasSubstr(".align"));
    }
  }
}

}  // namespace
}  // namespace heddle::test

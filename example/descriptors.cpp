// Descriptors say where data lies. Here one image is seen in three ways, and nothing is copied.
#include <array>
#include <cstdio>
#include <numeric>

#include "heddle/descriptor/view.hpp"

using namespace heddle;

// Any type can name a dimension.
struct H;
struct W;
struct Ho;
struct Wo;
struct R;
struct S;
struct Pixel;
struct Tap;

int main() {
  std::array<int, 12> pixels{};
  std::iota(pixels.begin(), pixels.end(), 1);

  // Lengths written with _c are known at compile time, and so are the offsets that follow from
  // them.
  constexpr auto layout = packed<H, W>(3_c, 4_c);
  static_assert(layout.offset(at<H, W>(2, 1)) == 9);
  const auto image = view<Local>(pixels.data(), layout);

  // An index names its dimensions, so their order does not matter.
  const auto crop = image | slice<W>(1, 2);
  const int cropped = crop[at<W, H>(0, 2)];

  // Each row of this matrix is the 3 x 3 patch around a pixel. Padding reads as zero.
  const auto patches = image | pad<H>(1_c, 1_c) | pad<W>(1_c, 1_c) | window<H, Ho, R>(3_c) |
                       window<W, Wo, S>(3_c) | merge<Pixel, Ho, Wo>() | merge<Tap, R, S>();
  int around_corner = 0;
  for (int tap = 0; tap < patches.length<Tap>(); ++tap)
    around_corner += patches[at<Pixel, Tap>(0, tap)];

  std::printf("the crop's last row starts with %d; the first patch adds up to %d\n", cropped,
              around_corner);
  return cropped == 10 && around_corner == 1 + 2 + 5 + 6 ? 0 : 1;
}

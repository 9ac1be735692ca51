// The names that the manual's C++ uses without defining them. Each means the same on every page.
#pragma once

#include "emulator/emulator.hpp"
#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"
#include "heddle/op/conv.hpp"
#include "heddle/op/einsum.hpp"
#include "heddle/op/permute.hpp"
#include "heddle/packed.hpp"
#include "heddle/permute.hpp"
#include "heddle/tuner.hpp"

using namespace heddle;
using dim::K, dim::M, dim::N;

extern int m, n, k, i, j, l, p, height, width, places, taps, stride, dilation, before;
extern double y_scale;
extern f16 *pa, *pb, *pc, *px, *pw, *py, *other_x;
extern void* workspace;
extern Stream stream;
extern Tensor a, b, c, x, w, y, dx, dy, bias, dense, x_scales, w_scales, za, zw;
extern Tensor qweight, qzeros, scales, g_idx;

struct MyEpilogue {
  HEDDLE_DEVICE float operator()(float sum, Position /*at*/) const { return sum; }
};

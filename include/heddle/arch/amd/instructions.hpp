// AMD's instructions. Declared for every compiler; defined once, on clang's builtins, which the
// emulator also implements.
#pragma once

#include "heddle/core/vector.hpp"

namespace heddle::amd {

// ---- CDNA. T is f16 or bf16.

template <class T>
HEDDLE_DEVICE void mfma_16x16x16(Vec<float, 4>& c, Vec<T, 4> a, Vec<T, 4> b);
template <class T>
HEDDLE_DEVICE void mfma_32x32x8(Vec<float, 16>& c, Vec<T, 4> a, Vec<T, 4> b);
HEDDLE_DEVICE void mfma_32x32x2(Vec<float, 16>& c, float a, float b);
/// The MFMA that these sizes name. Of i8, a lane holds 4 values on CDNA2 and 8 after it, and the
/// sums wrap around. The other types are 16 x 16: 1 value of f32 or f64, 2 of tf32 (gfx942), or 8
/// of the chip's two kinds of fp8, in any mix (from gfx942 on).
template <class A, class B, int Sums, int Values>
HEDDLE_DEVICE void mfma(Vec<SumOf<A>, Sums>& c, Vec<A, Values> a, Vec<B, Values> b);
/// 2:4, from gfx942 on. `index` has a nibble for each two of a's values.
template <class T>
HEDDLE_DEVICE void smfmac_16x16x32(Vec<float, 4>& c, Vec<T, 4> a, Vec<T, 8> b, u32 index);

// ---- RDNA. A lane holds 16 values of an operand on RDNA3, and 8 on RDNA4.

template <class T, int Values>
HEDDLE_DEVICE void wmma_16x16x16(Vec<float, 8>& c, Vec<T, Values> a, Vec<T, Values> b);
/// Of i8 or u8, or of 16 values of u4 on both generations. The sums wrap around.
template <class T, int Values>
HEDDLE_DEVICE void wmma_integers(Vec<i32, 8>& c, Vec<T, Values> a, Vec<T, Values> b);
/// RDNA4, of e4m3 and e5m2 in any mix.
template <class A, class B>
HEDDLE_DEVICE void wmma_fp8(Vec<float, 8>& c, Vec<A, 8> a, Vec<B, 8> b);
/// RDNA4, as smfmac.
template <class T>
HEDDLE_DEVICE void swmmac_16x16x32(Vec<float, 8>& c, Vec<T, 8> a, Vec<T, 16> b, u32 index);

// ---- All

/// A raw buffer load of 1, 2, 4, 8 or 16 bytes at `base + offset`. It gives zero where `offset` is
/// `bytes` or more. The whole wave passes the same `base` and `bytes`.
template <class V>
HEDDLE_DEVICE V load_buffer(const void* base, u32 bytes, u32 offset);

}  // namespace heddle::amd

// AMD's instructions. Declared for every compiler; defined once, on clang's builtins, which the
// emulator also implements.
#pragma once

#include "heddle/core/vector.hpp"

namespace heddle::amd {

/// CDNA's MFMA that these sizes name: 16 x 16 with 4 sums, or 32 x 32 with 16. A lane holds 4
/// values of f16 or bf16, 1 of f32, and of i8 4 on CDNA2 and 8 after it. Only 16 x 16 takes 1 of
/// f64, 2 of tf32 (gfx942), or 8 of the chip's two kinds of fp8 in any mix (from gfx942 on).
template <class A, class B, int Sums, int Values>
HEDDLE_DEVICE void mfma(Vec<SumOf<A>, Sums>& c, Vec<A, Values> a, Vec<B, Values> b);

/// RDNA's WMMA. Of f16, bf16, i8 or u8 a lane holds 16 values on RDNA3, and 8 on RDNA4, which also
/// takes e4m3 and e5m2 in any mix. Of u4 it holds 16 on both. Integer sums wrap around, as MFMA's
/// do.
template <class A, class B, int Values>
HEDDLE_DEVICE void wmma(Vec<SumOf<A>, 8>& c, Vec<A, Values> a, Vec<B, Values> b);

/// 2:4 of f16 or bf16, 16x16x32: SMFMAC with 4 sums (from gfx942 on), and RDNA4's SWMMAC with 8.
/// `index` has a nibble for each two of a's values.
template <class A, int Sums>
HEDDLE_DEVICE void multiply_sparse(Vec<float, Sums>& c, Vec<A, Sums> a, Vec<A, 2 * Sums> b,
                                   u32 index);

/// A raw buffer load of 1, 2, 4, 8 or 16 bytes at `base + offset`. It gives zero where `offset` is
/// `bytes` or more. The whole wave passes the same `base` and `bytes`.
template <class V>
HEDDLE_DEVICE V load_buffer(const void* base, u32 bytes, u32 offset);

}  // namespace heddle::amd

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
HEDDLE_DEVICE void mfma_16x16x4(Vec<float, 4>& c, float a, float b);
HEDDLE_DEVICE void mfma_32x32x2(Vec<float, 16>& c, float a, float b);
/// A lane holds 4 values of an operand on CDNA2, and 8 after it. The sums wrap around.
template <int Sums, int Values>
HEDDLE_DEVICE void mfma_i8(Vec<i32, Sums>& c, Vec<i8, Values> a, Vec<i8, Values> b);

// ---- RDNA. A lane holds 16 values of an operand on RDNA3, and 8 on RDNA4.

template <class T, int Values>
HEDDLE_DEVICE void wmma_16x16x16(Vec<float, 8>& c, Vec<T, Values> a, Vec<T, Values> b);
/// T is i8 or u8. The sums wrap around.
template <class T, int Values>
HEDDLE_DEVICE void wmma_bytes(Vec<i32, 8>& c, Vec<T, Values> a, Vec<T, Values> b);

// ---- All

/// A raw buffer load of 1, 2, 4, 8 or 16 bytes at `base + offset`. It gives zero where `offset` is
/// `bytes` or more. The whole wave passes the same `base` and `bytes`.
template <class V>
HEDDLE_DEVICE V load_buffer(const void* base, u32 bytes, u32 offset);

}  // namespace heddle::amd

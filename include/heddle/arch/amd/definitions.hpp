// The intrinsics on AMD, written on clang's builtins. The emulator implements those builtins and
// runs this very file, so it holds no asm and only types that g++ knows. See also memory.hpp.
#pragma once

#include "heddle/arch/amd/instructions.hpp"
#include "heddle/arch/portable.hpp"

namespace heddle::amd::detail {

// The builtins' operand types. bf16 travels as its bits.
using f32x1 = float;
using f32x2 = float __attribute__((vector_size(8)));
using f32x4 = float __attribute__((vector_size(16)));
using f32x8 = float __attribute__((vector_size(32)));
using f32x16 = float __attribute__((vector_size(64)));
using f64x1 = double;
using f64x4 = double __attribute__((vector_size(32)));
using f16x2 = _Float16 __attribute__((vector_size(4)));
using f16x4 = _Float16 __attribute__((vector_size(8)));
using f16x8 = _Float16 __attribute__((vector_size(16)));
using f16x16 = _Float16 __attribute__((vector_size(32)));
using bf16x4 = short __attribute__((vector_size(8)));
using bf16x8 = short __attribute__((vector_size(16)));
using bf16x16 = short __attribute__((vector_size(32)));
using i32x1 = int;
using i32x2 = int __attribute__((vector_size(8)));
using i32x4 = int __attribute__((vector_size(16)));
using i32x8 = int __attribute__((vector_size(32)));
using i32x16 = int __attribute__((vector_size(64)));
using i64x1 = long;

constexpr AtomKind matrix_atom = describe(build_target).matrix_atom;

/// The last word of a buffer descriptor: untyped 32-bit data, with offsets checked against its
/// size.
constexpr int raw_buffer_format = matrix_atom == AtomKind::mfma     ? 0x00020000
                                  : build_target == Target::gfx1030 ? 0x31014000
                                                                    : 0x31004000;

}  // namespace heddle::amd::detail

// c = builtin(a, b, c, ...). A macro, since g++ warns of functions that pass such wide vectors.
#define HEDDLE_AS(Type, value) __builtin_bit_cast(detail::Type, value)
#define HEDDLE_MULTIPLY(builtin, Operand, Sums, ...)                                   \
  c = bit_cast<decltype(Vec(c))>(builtin(HEDDLE_AS(Operand, a), HEDDLE_AS(Operand, b), \
                                         HEDDLE_AS(Sums, c) __VA_OPT__(, ) __VA_ARGS__))

// AMD calls e4m3 fp8, and e5m2 bf8.
#define HEDDLE_MULTIPLY_FP8(before, after, ...)                               \
  if constexpr (OneOf<A, e4m3, e4m3fnuz> && OneOf<B, e4m3, e4m3fnuz>) {       \
    HEDDLE_MULTIPLY(__builtin_amdgcn_##before##_fp8_fp8##after, __VA_ARGS__); \
  } else if constexpr (OneOf<A, e4m3, e4m3fnuz>) {                            \
    HEDDLE_MULTIPLY(__builtin_amdgcn_##before##_fp8_bf8##after, __VA_ARGS__); \
  } else if constexpr (OneOf<B, e4m3, e4m3fnuz>) {                            \
    HEDDLE_MULTIPLY(__builtin_amdgcn_##before##_bf8_fp8##after, __VA_ARGS__); \
  } else {                                                                    \
    HEDDLE_MULTIPLY(__builtin_amdgcn_##before##_bf8_bf8##after, __VA_ARGS__); \
  }
#define HEDDLE_MULTIPLY_SPARSE(builtin, Kept, Operand, Sums, ...)                   \
  c = bit_cast<decltype(Vec(c))>(builtin(HEDDLE_AS(Kept, a), HEDDLE_AS(Operand, b), \
                                         HEDDLE_AS(Sums, c),                        \
                                         static_cast<int>(index) __VA_OPT__(, ) __VA_ARGS__))
#define HEDDLE_MULTIPLY_INTEGERS(builtin, Operand)                                   \
  c = bit_cast<Vec<i32, 8>>(builtin(Same<T, i8>, HEDDLE_AS(Operand, a), Same<T, i8>, \
                                    HEDDLE_AS(Operand, b), HEDDLE_AS(i32x8, c), false))

namespace heddle::amd {

template <class T>
HEDDLE_DEVICE void mfma_16x16x16(Vec<float, 4>& c, Vec<T, 4> a, Vec<T, 4> b) {
  if constexpr (Same<T, f16>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_16x16x16f16, f16x4, f32x4, 0, 0, 0);
  } else {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_16x16x16bf16_1k, bf16x4, f32x4, 0, 0, 0);
  }
}

template <class T>
HEDDLE_DEVICE void mfma_32x32x8(Vec<float, 16>& c, Vec<T, 4> a, Vec<T, 4> b) {
  if constexpr (Same<T, f16>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_32x32x8f16, f16x4, f32x16, 0, 0, 0);
  } else {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_32x32x8bf16_1k, bf16x4, f32x16, 0, 0, 0);
  }
}

HEDDLE_DEVICE void mfma_32x32x2(Vec<float, 16>& c, float a, float b) {
  HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_32x32x2f32, f32x1, f32x16, 0, 0, 0);
}

template <class A, class B, int Sums, int Values>
HEDDLE_DEVICE void mfma(Vec<SumOf<A>, Sums>& c, Vec<A, Values> a, Vec<B, Values> b) {
  if constexpr (Same<A, f32>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_16x16x4f32, f32x1, f32x4, 0, 0, 0);
  } else if constexpr (Same<A, f64>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f64_16x16x4f64, f64x1, f64x4, 0, 0, 0);
  } else if constexpr (Same<A, tf32>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_f32_16x16x8_xf32, f32x2, f32x4, 0, 0, 0);
  } else if constexpr (!Same<A, i8>) {
    HEDDLE_MULTIPLY_FP8(mfma_f32_16x16x32, , i64x1, f32x4, 0, 0, 0)
  } else if constexpr (Sums == 4 && Values == 4) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_i32_16x16x16i8, i32x1, i32x4, 0, 0, 0);
  } else if constexpr (Values == 4) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_i32_32x32x8i8, i32x1, i32x16, 0, 0, 0);
  } else if constexpr (Sums == 4) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_i32_16x16x32_i8, i64x1, i32x4, 0, 0, 0);
  } else {
    HEDDLE_MULTIPLY(__builtin_amdgcn_mfma_i32_32x32x16_i8, i64x1, i32x16, 0, 0, 0);
  }
}

template <class T>
HEDDLE_DEVICE void smfmac_16x16x32(Vec<float, 4>& c, Vec<T, 4> a, Vec<T, 8> b, u32 index) {
  if constexpr (Same<T, f16>) {
    HEDDLE_MULTIPLY_SPARSE(__builtin_amdgcn_smfmac_f32_16x16x32_f16, f16x4, f16x8, f32x4, 0, 0);
  } else {
    HEDDLE_MULTIPLY_SPARSE(__builtin_amdgcn_smfmac_f32_16x16x32_bf16, bf16x4, bf16x8, f32x4, 0, 0);
  }
}

template <class T, int Values>
HEDDLE_DEVICE void wmma_16x16x16(Vec<float, 8>& c, Vec<T, Values> a, Vec<T, Values> b) {
  if constexpr (Values == 16 && Same<T, f16>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32, f16x16, f32x8);
  } else if constexpr (Values == 16) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32, bf16x16, f32x8);
  } else if constexpr (Same<T, f16>) {
    HEDDLE_MULTIPLY(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12, f16x8, f32x8);
  } else {
    HEDDLE_MULTIPLY(__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12, bf16x8, f32x8);
  }
}

template <class T, int Values>
HEDDLE_DEVICE void wmma_integers(Vec<i32, 8>& c, Vec<T, Values> a, Vec<T, Values> b) {
  if constexpr (Same<T, u4> && build_target == Target::gfx1100) {
    HEDDLE_MULTIPLY_INTEGERS(__builtin_amdgcn_wmma_i32_16x16x16_iu4_w32, i32x2);
  } else if constexpr (Same<T, u4>) {
    HEDDLE_MULTIPLY_INTEGERS(__builtin_amdgcn_wmma_i32_16x16x32_iu4_w32_gfx12, i32x2);
  } else if constexpr (Values == 16) {
    HEDDLE_MULTIPLY_INTEGERS(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32, i32x4);
  } else {
    HEDDLE_MULTIPLY_INTEGERS(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12, i32x2);
  }
}

template <class A, class B>
HEDDLE_DEVICE void wmma_fp8(Vec<float, 8>& c, Vec<A, 8> a, Vec<B, 8> b) {
  HEDDLE_MULTIPLY_FP8(wmma_f32_16x16x16, _w32_gfx12, i32x2, f32x8)
}

template <class T>
HEDDLE_DEVICE void swmmac_16x16x32(Vec<float, 8>& c, Vec<T, 8> a, Vec<T, 16> b, u32 index) {
  if constexpr (Same<T, f16>) {
    HEDDLE_MULTIPLY_SPARSE(__builtin_amdgcn_swmmac_f32_16x16x32_f16_w32, f16x8, f16x16, f32x8);
  } else {
    HEDDLE_MULTIPLY_SPARSE(__builtin_amdgcn_swmmac_f32_16x16x32_bf16_w32, bf16x8, bf16x16, f32x8);
  }
}

#undef HEDDLE_AS
#undef HEDDLE_MULTIPLY
#undef HEDDLE_MULTIPLY_FP8
#undef HEDDLE_MULTIPLY_SPARSE
#undef HEDDLE_MULTIPLY_INTEGERS

template <class V>
HEDDLE_DEVICE V load_buffer(const void* base, u32 bytes, u32 offset) {
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(const_cast<void*>(base), 0, bytes,
                                                        detail::raw_buffer_format);
  const auto at = static_cast<int>(offset);
  if constexpr (sizeof(V) == 1) {
    return bit_cast<V>(__builtin_amdgcn_raw_buffer_load_b8(buffer, at, 0, 0));
  } else if constexpr (sizeof(V) == 2) {
    return bit_cast<V>(__builtin_amdgcn_raw_buffer_load_b16(buffer, at, 0, 0));
  } else if constexpr (sizeof(V) == 4) {
    return bit_cast<V>(__builtin_amdgcn_raw_buffer_load_b32(buffer, at, 0, 0));
  } else if constexpr (sizeof(V) == 8) {
    return bit_cast<V>(__builtin_amdgcn_raw_buffer_load_b64(buffer, at, 0, 0));
  } else {
    return bit_cast<V>(__builtin_amdgcn_raw_buffer_load_b128(buffer, at, 0, 0));
  }
}

}  // namespace heddle::amd

namespace heddle::arch {

HEDDLE_DEVICE int thread_index() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }
HEDDLE_DEVICE int block_index() { return static_cast<int>(__builtin_amdgcn_workgroup_id_x()); }
HEDDLE_DEVICE int block_count() {
  return static_cast<int>(__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x());
}

// The fences name LDS alone, so that global loads stay in flight across the barrier.
HEDDLE_DEVICE void block_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}
HEDDLE_DEVICE void wave_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront", "local");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront", "local");
}

HEDDLE_DEVICE void keep_order() {
  constexpr int vector_arithmetic = 0x2, scalar_arithmetic = 0x4;  // which may still cross
  __builtin_amdgcn_sched_barrier(vector_arithmetic | scalar_arithmetic);
}

HEDDLE_DEVICE int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

HEDDLE_DEVICE u32 shuffle_xor(u32 value, int mask) {
  const int source_lane = (thread_index() ^ mask) & (wave_size - 1);
  return static_cast<u32>(__builtin_amdgcn_ds_bpermute(4 * source_lane, static_cast<int>(value)));
}

// The kernels of a stream never overlap here.
HEDDLE_DEVICE void wait_for_earlier_kernels() {}
HEDDLE_DEVICE void release_later_kernels() {}

HEDDLE_DEVICE double dot(double a, double b, double sum) { return __builtin_fma(a, b, sum); }
HEDDLE_DEVICE float dot(float a, float b, float sum) { return __builtin_fmaf(a, b, sum); }

HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  using amd::detail::f16x2;
  if constexpr (describe(build_target).flushes_subnormals) {
    return dot(a[1], b[1], dot(a[0], b[0], sum));
  } else {
    return __builtin_amdgcn_fdot2(bit_cast<f16x2>(a), bit_cast<f16x2>(b), sum, false);
  }
}

// No chip's bf16 dot instruction is documented to keep subnormals.
HEDDLE_DEVICE float dot(Vec<bf16, 2> a, Vec<bf16, 2> b, float sum) {
  return dot(a[1], b[1], dot(a[0], b[0], sum));
}

HEDDLE_DEVICE int dot(Vec<i8, 4> a, Vec<i8, 4> b, int sum) {
  if constexpr (amd::detail::matrix_atom == AtomKind::wmma) {
    return __builtin_amdgcn_sudot4(true, bit_cast<int>(a), true, bit_cast<int>(b), sum, false);
  } else {
    return __builtin_amdgcn_sdot4(bit_cast<int>(a), bit_cast<int>(b), sum, false);
  }
}

HEDDLE_DEVICE int dot(Vec<u8, 4> a, Vec<u8, 4> b, int sum) {
  return static_cast<int>(
      __builtin_amdgcn_udot4(a.words[0], b.words[0], static_cast<u32>(sum), false));
}

HEDDLE_DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector) {
  // The instruction wants each choice in a byte of its own.
  const u32 halves = (selector & 0x77) | (selector & 0x7700) << 8;
  return __builtin_amdgcn_perm(high, low, (halves | halves << 4) & 0x07070707);
}

HEDDLE_DEVICE float exp2(float x) { return __builtin_amdgcn_exp2f(x); }
HEDDLE_DEVICE float reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

}  // namespace heddle::arch

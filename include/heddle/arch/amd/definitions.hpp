// The intrinsics on AMD, written on clang's builtins. The emulator implements those builtins and
// runs this very file, so it holds no asm and only types that g++ knows. See also memory.hpp.
#pragma once

#include "heddle/arch/amd/instructions.hpp"
#include "heddle/arch/portable.hpp"

namespace heddle::amd::detail {

template <class Lane, int Bytes>
struct VectorOf {
  using type __attribute__((vector_size(Bytes))) = Lane;
};
/// bf16 travels as its bits, and what is narrower as integers: on CDNA, a single one.
template <class T, int Bytes>
using LaneOf = Choose<
    sizeof(T) == 1, Choose<wave_size == 64 && Bytes == 8, long, int>,
    Choose<Same<T, f16>, _Float16, Choose<Same<T, bf16>, short, Choose<Same<T, tf32>, float, T>>>>;
/// A Vec as the builtins take it.
template <class V, class Lane = LaneOf<typename V::Element, V::bytes>>
using Native = Choose<sizeof(V) == sizeof(Lane), Lane, typename VectorOf<Lane, sizeof(V)>::type>;

constexpr AtomKind matrix_atom = describe(build_target).matrix_atom;

/// The last word of a buffer descriptor: untyped 32-bit data, with offsets checked against its
/// size.
constexpr int raw_buffer_format = matrix_atom == AtomKind::mfma     ? 0x00020000
                                  : build_target == Target::gfx1030 ? 0x31014000
                                                                    : 0x31004000;

}  // namespace heddle::amd::detail

// c = builtin(a, b, c, ...). A macro, since g++ warns of functions that pass such wide vectors.
#define HEDDLE_AS(value) __builtin_bit_cast(detail::Native<decltype(Vec(value))>, value)
#define HEDDLE_CALL(builtin, ...) \
  c = bit_cast<decltype(Vec(c))>(__builtin_amdgcn_##builtin(__VA_ARGS__))
#define HEDDLE_MULTIPLY(builtin, ...) \
  HEDDLE_CALL(builtin, HEDDLE_AS(a), HEDDLE_AS(b), HEDDLE_AS(c) __VA_OPT__(, ) __VA_ARGS__)
#define HEDDLE_MULTIPLY_INTEGERS(builtin) \
  HEDDLE_CALL(builtin, Same<A, i8>, HEDDLE_AS(a), Same<A, i8>, HEDDLE_AS(b), HEDDLE_AS(c), false)

// AMD calls e4m3 fp8, and e5m2 bf8.
#define HEDDLE_MULTIPLY_FP8(before, after, ...)                         \
  if constexpr (OneOf<A, e4m3, e4m3fnuz> && OneOf<B, e4m3, e4m3fnuz>) { \
    HEDDLE_MULTIPLY(before##_fp8_fp8##after, __VA_ARGS__);              \
  } else if constexpr (OneOf<A, e4m3, e4m3fnuz>) {                      \
    HEDDLE_MULTIPLY(before##_fp8_bf8##after, __VA_ARGS__);              \
  } else if constexpr (OneOf<B, e4m3, e4m3fnuz>) {                      \
    HEDDLE_MULTIPLY(before##_bf8_fp8##after, __VA_ARGS__);              \
  } else {                                                              \
    HEDDLE_MULTIPLY(before##_bf8_bf8##after, __VA_ARGS__);              \
  }

// One row of a table: the builtin for so many values of a type in a, and so many sums.
#define HEDDLE_ROW(Type, values, sums, ...)                            \
  else if constexpr (Same<A, Type> && decltype(a)::size == (values) && \
                     decltype(Vec(c))::size == (sums)) HEDDLE_MULTIPLY(__VA_ARGS__)

namespace heddle::amd {

template <class A, class B, int Sums, int Values>
HEDDLE_DEVICE void mfma(Vec<SumOf<A>, Sums>& c, Vec<A, Values> a, Vec<B, Values> b) {
  if constexpr (sizeof(A) == 1 && !Same<A, i8>) {
    HEDDLE_MULTIPLY_FP8(mfma_f32_16x16x32, , 0, 0, 0)
  }
  HEDDLE_ROW(f16, 4, 4, mfma_f32_16x16x16f16, 0, 0, 0);
  HEDDLE_ROW(f16, 4, 16, mfma_f32_32x32x8f16, 0, 0, 0);
  HEDDLE_ROW(bf16, 4, 4, mfma_f32_16x16x16bf16_1k, 0, 0, 0);
  HEDDLE_ROW(bf16, 4, 16, mfma_f32_32x32x8bf16_1k, 0, 0, 0);
  HEDDLE_ROW(f32, 1, 4, mfma_f32_16x16x4f32, 0, 0, 0);
  HEDDLE_ROW(f32, 1, 16, mfma_f32_32x32x2f32, 0, 0, 0);
  HEDDLE_ROW(f64, 1, 4, mfma_f64_16x16x4f64, 0, 0, 0);
  HEDDLE_ROW(tf32, 2, 4, mfma_f32_16x16x8_xf32, 0, 0, 0);
  HEDDLE_ROW(i8, 4, 4, mfma_i32_16x16x16i8, 0, 0, 0);
  HEDDLE_ROW(i8, 4, 16, mfma_i32_32x32x8i8, 0, 0, 0);
  HEDDLE_ROW(i8, 8, 4, mfma_i32_16x16x32_i8, 0, 0, 0);
  HEDDLE_ROW(i8, 8, 16, mfma_i32_32x32x16_i8, 0, 0, 0);
  else static_assert(Sums < 0, "heddle: MFMA has no such form");
}

template <class A, class B, int Values>
HEDDLE_DEVICE void wmma(Vec<SumOf<A>, 8>& c, Vec<A, Values> a, Vec<B, Values> b) {
  if constexpr (Same<A, u4> && build_target == Target::gfx1100) {
    HEDDLE_MULTIPLY_INTEGERS(wmma_i32_16x16x16_iu4_w32);
  } else if constexpr (Same<A, u4>) {
    HEDDLE_MULTIPLY_INTEGERS(wmma_i32_16x16x32_iu4_w32_gfx12);
  } else if constexpr (OneOf<A, i8, u8> && Values == 16) {
    HEDDLE_MULTIPLY_INTEGERS(wmma_i32_16x16x16_iu8_w32);
  } else if constexpr (OneOf<A, i8, u8>) {
    HEDDLE_MULTIPLY_INTEGERS(wmma_i32_16x16x16_iu8_w32_gfx12);
  } else if constexpr (sizeof(A) == 1) {
    HEDDLE_MULTIPLY_FP8(wmma_f32_16x16x16, _w32_gfx12)
  }
  HEDDLE_ROW(f16, 16, 8, wmma_f32_16x16x16_f16_w32);
  HEDDLE_ROW(bf16, 16, 8, wmma_f32_16x16x16_bf16_w32);
  HEDDLE_ROW(f16, 8, 8, wmma_f32_16x16x16_f16_w32_gfx12);
  HEDDLE_ROW(bf16, 8, 8, wmma_f32_16x16x16_bf16_w32_gfx12);
  else static_assert(Values < 0, "heddle: WMMA has no such form");
}

template <class A, int Sums>
HEDDLE_DEVICE void multiply_sparse(Vec<float, Sums>& c, Vec<A, Sums> a, Vec<A, 2 * Sums> b,
                                   u32 index) {
  if constexpr (sizeof(A) != 2 || (Sums != 4 && Sums != 8)) {
    static_assert(Sums < 0, "heddle: 2:4 has no such form");
  }
  HEDDLE_ROW(f16, 4, 4, smfmac_f32_16x16x32_f16, static_cast<int>(index), 0, 0);
  HEDDLE_ROW(bf16, 4, 4, smfmac_f32_16x16x32_bf16, static_cast<int>(index), 0, 0);
  HEDDLE_ROW(f16, 8, 8, swmmac_f32_16x16x32_f16_w32, static_cast<int>(index));
  HEDDLE_ROW(bf16, 8, 8, swmmac_f32_16x16x32_bf16_w32, static_cast<int>(index));
}

#undef HEDDLE_AS
#undef HEDDLE_CALL
#undef HEDDLE_MULTIPLY
#undef HEDDLE_MULTIPLY_INTEGERS
#undef HEDDLE_MULTIPLY_FP8
#undef HEDDLE_ROW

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

HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  using f16x2 = amd::detail::Native<Vec<f16, 2>>;
  if constexpr (describe(build_target).flushes_subnormals) {
    return dot(a[1], b[1], dot(a[0], b[0], sum));
  } else {
    return __builtin_amdgcn_fdot2(bit_cast<f16x2>(a), bit_cast<f16x2>(b), sum, false);
  }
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

// The intrinsics of arch/portable.hpp on NVIDIA.
#pragma once

#include "heddle/arch/portable.hpp"

#if __CUDA_ARCH__ == 900 && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
static_assert(heddle::build_target != heddle::Target::sm_90a,
              "heddle: compile for Hopper with -gencode=arch=compute_90a,code=sm_90a");
#endif

namespace heddle::arch {
namespace detail {

// One access of `Bytes` bytes, which may overlap accesses of any other type.
template <int Bytes>
struct __attribute__((may_alias, aligned(Bytes))) Bits {
  UnsignedOfSize<lesser(Bytes, 4)> words[ceil_div(Bytes, 4)];
};

template <class V>
HEDDLE_DEVICE V load(const void* address) {
  const auto bits = *static_cast<const Bits<sizeof(V)>*>(address);
  return bit_cast<V>(bits);
}
template <class V>
HEDDLE_DEVICE void store(void* address, const V& value) {
  *static_cast<Bits<sizeof(V)>*>(address) = bit_cast<Bits<sizeof(V)>>(value);
}

constexpr u32 all_lanes = 0xffffffff;

}  // namespace detail

HEDDLE_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
HEDDLE_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
HEDDLE_DEVICE int block_count() { return static_cast<int>(gridDim.x); }

HEDDLE_DEVICE void block_sync() { __syncthreads(); }
HEDDLE_DEVICE void wave_sync() { __syncwarp(); }
HEDDLE_DEVICE void keep_order() {}
HEDDLE_DEVICE int uniform(int value) { return __shfl_sync(detail::all_lanes, value, 0); }
HEDDLE_DEVICE u32 shuffle_xor(u32 value, int mask) {
  return __shfl_xor_sync(detail::all_lanes, value, mask);
}

HEDDLE_DEVICE char* shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser
  extern __shared__ __align__(1024) char heddle_shared_memory[];
  return heddle_shared_memory;
}

// Never ld.global.nc, which could move above wait_for_earlier_kernels.
template <class V>
HEDDLE_DEVICE V load_global(const void* address) {
  return detail::load<V>(address);
}
// In asm, since the compiler cuts a vector that comes from a selection into four stores.
template <class V>
HEDDLE_DEVICE void store_global(void* address, const V& value) {
  if constexpr (sizeof(V) == 16) {
    const auto words = bit_cast<Vec<u32, 4>>(value);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(words[0]),
                 "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
  } else {
    detail::store(address, value);
  }
}
template <class V>
HEDDLE_DEVICE V load_shared(const void* address) {
  return detail::load<V>(address);
}
template <class V>
HEDDLE_DEVICE void store_shared(void* address, const V& value) {
  detail::store(address, value);
}

HEDDLE_DEVICE void wait_for_earlier_kernels() {
  if constexpr (describe(build_target).tma) asm volatile("griddepcontrol.wait;" ::: "memory");
}
HEDDLE_DEVICE void release_later_kernels() {
  if constexpr (describe(build_target).tma) asm volatile("griddepcontrol.launch_dependents;");
}

HEDDLE_DEVICE double dot(double a, double b, double sum) { return __fma_rn(a, b, sum); }
HEDDLE_DEVICE float dot(float a, float b, float sum) { return __fmaf_rn(a, b, sum); }
HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  return dot(a[1], b[1], dot(a[0], b[0], sum));
}
HEDDLE_DEVICE float dot(Vec<bf16, 2> a, Vec<bf16, 2> b, float sum) {
  return dot(a[1], b[1], dot(a[0], b[0], sum));
}
HEDDLE_DEVICE int dot(Vec<i8, 4> a, Vec<i8, 4> b, int sum) {
  return __dp4a(static_cast<int>(a.words[0]), static_cast<int>(b.words[0]), sum);
}
HEDDLE_DEVICE int dot(Vec<u8, 4> a, Vec<u8, 4> b, int sum) {
  return static_cast<int>(__dp4a(a.words[0], b.words[0], static_cast<u32>(sum)));
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  Vec<T, 2> pair;
  if constexpr (build_target == Target::sm_75) {
    pair.words[0] = T(first).bits | u32{T(second).bits} << 16;
  } else if constexpr (Same<T, f16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair.words[0]) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair.words[0]) : "f"(second), "f"(first));
  }
  return pair;
}

HEDDLE_DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector) {
  return __byte_perm(low, high, selector);
}

HEDDLE_DEVICE float exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
HEDDLE_DEVICE float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace heddle::arch

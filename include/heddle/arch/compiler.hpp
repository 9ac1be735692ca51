// What differs between compilers. It includes nothing, so every layer may use it.
#pragma once

#if defined(__CUDACC__) && !defined(__HIP__)
#define HEDDLE_CUDA 1
#define HEDDLE_FUNCTION __host__ __device__ __forceinline__
#define HEDDLE_DEVICE __device__ __forceinline__
#define HEDDLE_MATH(name) ::name  // a function of <math.h>, with no header
#elif defined(__HIP__)
#define HEDDLE_HIP 1
#define HEDDLE_FUNCTION __attribute__((host, device, always_inline)) inline
#define HEDDLE_DEVICE __attribute__((device, always_inline)) inline
#define HEDDLE_MATH(name) __builtin_##name
#else
#define HEDDLE_EMULATED 1
#define HEDDLE_FUNCTION inline
#define HEDDLE_DEVICE inline
#define HEDDLE_MATH(name) __builtin_##name
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define HEDDLE_UNROLL _Pragma("unroll")
#define HEDDLE_NO_UNROLL _Pragma("unroll 1")
#else
#define HEDDLE_UNROLL
#define HEDDLE_NO_UNROLL
#endif

// Marks a lambda whose arguments must become constants where it is called.
#if defined(HEDDLE_HIP)
#define HEDDLE_INLINE __attribute__((always_inline))
#else
#define HEDDLE_INLINE
#endif

// Marks a template that calls a callable which may exist on the device alone.
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#define HEDDLE_ANY_CALLABLE _Pragma("nv_exec_check_disable")
#else
#define HEDDLE_ANY_CALLABLE
#endif

namespace heddle::compiler {

/// Clang keeps words that are copied as one in one vector register. Word by word, a large tile of
/// sums would end up in scratch memory.
template <int Count, class Word>
HEDDLE_FUNCTION constexpr void copy_words(Word* to, const Word* from) {
#if defined(__HIP_DEVICE_COMPILE__)
  __builtin_memcpy(to, from, Count * sizeof(Word));
#else
  HEDDLE_UNROLL
  for (int i = 0; i < Count; ++i) to[i] = from[i];
#endif
}

// Conversions between f32 and the 16-bit floats are instructions on a GPU and software elsewhere.
#if defined(__CUDA_ARCH__)
inline constexpr bool converts_f16 = true;
HEDDLE_DEVICE float from_f16(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
HEDDLE_DEVICE unsigned short to_f16(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#elif defined(__HIP_DEVICE_COMPILE__)
inline constexpr bool converts_f16 = true;
HEDDLE_FUNCTION float from_f16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
HEDDLE_FUNCTION unsigned short to_f16(float value) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}
#else
inline constexpr bool converts_f16 = false;
HEDDLE_FUNCTION float from_f16(unsigned short) { return 0; }
HEDDLE_FUNCTION unsigned short to_f16(float) { return 0; }
#endif

}  // namespace heddle::compiler

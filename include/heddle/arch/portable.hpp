// The intrinsics that every target has. nvidia/, amd/ and emulated/ define them.
#pragma once

#include "heddle/arch/build_target.hpp"
#include "heddle/core/vector.hpp"

namespace heddle::arch {

HEDDLE_DEVICE int thread_index();
HEDDLE_DEVICE int block_index();
HEDDLE_DEVICE int block_count();

/// A barrier of the whole block that also orders its shared memory.
HEDDLE_DEVICE void block_sync();
/// The same for one wave.
HEDDLE_DEVICE void wave_sync();
/// Asks the compiler to move no memory or matrix instruction across this point. AMD's would bunch
/// them, and a wave multiplies nothing while it issues loads. NVIDIA's needs no such hint.
HEDDLE_DEVICE void keep_order();
/// `value`, which all lanes of the wave hold, in a form that the compiler knows they share.
HEDDLE_DEVICE int uniform(int value);
/// The `value` of lane `this lane ^ mask`. The whole wave calls it.
HEDDLE_DEVICE u32 shuffle_xor(u32 value, int mask);

/// The block's dynamic shared memory, aligned to 1024 bytes.
HEDDLE_DEVICE char* shared_memory();

/// One access of sizeof(V) bytes: 1, 2, 4, 8 or 16, at an address aligned to that. It is used as
/// `Global` and `Shared`.
template <bool InShared>
struct Accesses {
  template <class V>
  HEDDLE_DEVICE static V load(const void* address);
  template <class V>
  HEDDLE_DEVICE static void store(void* address, const V& value);
};

/// Waits until earlier kernels of the stream have finished (see LaunchShape::starts_early).
HEDDLE_DEVICE void wait_for_earlier_kernels();
/// Lets the next kernel of the stream start its set-up.
HEDDLE_DEVICE void release_later_kernels();

// sum + a . b, by a packed dot product where the chip has one that keeps subnormals.
HEDDLE_DEVICE double dot(double a, double b, double sum) { return HEDDLE_MATH(fma)(a, b, sum); }
HEDDLE_DEVICE float dot(float a, float b, float sum) { return HEDDLE_MATH(fmaf)(a, b, sum); }
HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum);
/// No chip's bf16 dot instruction is documented to keep subnormals.
HEDDLE_DEVICE float dot(Vec<bf16, 2> a, Vec<bf16, 2> b, float sum) {
  return dot(a[1], b[1], dot(a[0], b[0], sum));
}
HEDDLE_DEVICE int dot(Vec<i8, 4> a, Vec<i8, 4> b, int sum);
HEDDLE_DEVICE int dot(Vec<u8, 4> a, Vec<u8, 4> b, int sum);

/// Two floats rounded to nearest even as f16 or bf16.
template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second);

// Of pairs of f16 or bf16, rounded to nearest even.
template <class T>
HEDDLE_DEVICE Vec<T, 2> subtract(Vec<T, 2> x, Vec<T, 2> y) {
#if defined(HEDDLE_CUDA)
  if constexpr (Same<T, f16>) {
    asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(x.words[0]) : "r"(y.words[0]));
    return x;
  } else if constexpr (build_target != Target::sm_75) {
    // Before Hopper, bf16 has no arithmetic but fma. This adds y times -1.
    asm("fma.rn.bf16x2 %0, %1, %2, %0;" : "+r"(x.words[0]) : "r"(y.words[0]), "r"(0xbf80bf80));
    return x;
  } else
#endif
    return round_pair<T>(x[0] - y[0], x[1] - y[1]);
}
template <class T>
HEDDLE_DEVICE Vec<T, 2> multiply(Vec<T, 2> x, Vec<T, 2> y) {
#if defined(HEDDLE_CUDA)
  if constexpr (Same<T, f16>) {
    asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(x.words[0]) : "r"(y.words[0]));
    return x;
  } else if constexpr (build_target != Target::sm_75) {
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(x.words[0]) : "r"(y.words[0]), "r"(0x80008000));
    return x;
  } else
#endif
    return round_pair<T>(x[0] * y[0], x[1] * y[1]);
}

/// Byte i of the result is the byte of (high:low) that nibble i of `selector` (0 to 7) names.
HEDDLE_DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector);

/// (x & mask) | bits. With two constants, NVIDIA's compiler would make that two instructions.
HEDDLE_DEVICE u32 mask_and_set(u32 x, u32 mask, u32 bits) {
#if defined(HEDDLE_CUDA)
  asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(x) : "r"(mask), "r"(bits));
  return x;
#else
  return (x & mask) | bits;
#endif
}

/// The same integer, or address in global memory, worked out here and now. NVIDIA's compiler would
/// repeat its arithmetic for each access that uses it.
template <class T>
HEDDLE_DEVICE T settled(T value) {
#if defined(HEDDLE_CUDA)
  if constexpr (sizeof(T) == 4) asm("" : "+r"(value));
  if constexpr (sizeof(T) == 8) asm("" : "+l"(value));
  if constexpr (!Integer<T>) __builtin_assume(__isGlobal(value));
#endif
  return value;
}

/// The compiler folds it into the instruction that uses it.
HEDDLE_DEVICE float magnitude(float x) { return HEDDLE_MATH(fabsf)(x); }

/// One instruction, unlike `greater`. Of a number and a NaN it gives the number.
HEDDLE_DEVICE float maximum(float x, float y) { return HEDDLE_MATH(fmaxf)(x, y); }

// One instruction each, within two units in the last place. Subnormals may flush to zero.
HEDDLE_DEVICE float exp2(float x);
HEDDLE_DEVICE float reciprocal(float x);

}  // namespace heddle::arch

namespace heddle {
struct Global : arch::Accesses<false> {};
struct Shared : arch::Accesses<true> {};

HEDDLE_DEVICE int lane_index() { return arch::thread_index() & (wave_size - 1); }
HEDDLE_DEVICE int wave_index() {
  return arch::uniform(static_cast<int>(static_cast<u32>(arch::thread_index()) / wave_size));
}
}  // namespace heddle

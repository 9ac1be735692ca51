// The builtins of clang's AMD back end that arch/amd/definitions.hpp uses.
#pragma once

#include "heddle/arch/emulated/memory.hpp"

namespace heddle::emulated {

// The same builtins read different encodings, by target.
using Fp8 = Choose<build_target == Target::gfx942, e4m3fnuz, e4m3>;
using Bf8 = Choose<build_target == Target::gfx942, e5m2fnuz, e5m2>;

struct Buffer {
  const char* base;
  u32 bytes;
};

template <class V>
V load_buffer(Buffer buffer, int offset, int scalar_offset) {
  const auto first = static_cast<u32>(offset);
  if (first >= buffer.bytes) return V{};
  if (buffer.bytes - first < sizeof(V)) {
    machine->report("a buffer load lies partly outside its buffer, where chips differ");
  }
  return Global::load<V>(buffer.base + first + scalar_offset);
}

inline void require_zero(int modifiers) {
  if (modifiers != 0) machine->report("an instruction has a modifier that is not emulated");
}

/// c + a b. Vectors go in by reference and come out as Vec, since g++ warns of passing such wide
/// ones.
template <class T, class OfB, class A, class B, class C, class... Modifiers>
auto product(emulator::MatrixInstruction instruction, const A& a, const B& b, const C& c,
             int index = 0, Modifiers... modifiers) {
  require_zero(((sizeof b > sizeof a ? 0 : index) | ... | modifiers));  // only 2:4 has an index
  auto d = bit_cast<Vec<SumOf<T>, sizeof c / sizeof(SumOf<T>)>>(c);
  multiply<T, OfB>(instruction, d, &a, &b, index);
  return d;
}

}  // namespace heddle::emulated

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are clang's.
namespace heddle {

#define HEDDLE_MIXED_BUILTIN(name, instruction, T, OfB, a_bytes, sums)                      \
  auto __builtin_amdgcn_##name(const auto& a, const auto& b, const auto& c, auto... rest) { \
    using namespace emulated;                                                               \
    static_assert(sizeof a == (a_bytes) && sizeof c == (sums) * sizeof(SumOf<T>));          \
    return product<T, OfB>(emulator::MatrixInstruction::instruction, a, b, c, rest...);     \
  }
#define HEDDLE_MATRIX_BUILTIN(name, instruction, T, ...) \
  HEDDLE_MIXED_BUILTIN(name, instruction, T, T, __VA_ARGS__)
#define HEDDLE_FP8_BUILTINS(before, after, instruction, sums)                   \
  HEDDLE_MIXED_BUILTIN(before##_fp8_fp8##after, instruction, Fp8, Fp8, 8, sums) \
  HEDDLE_MIXED_BUILTIN(before##_fp8_bf8##after, instruction, Fp8, Bf8, 8, sums) \
  HEDDLE_MIXED_BUILTIN(before##_bf8_fp8##after, instruction, Bf8, Fp8, 8, sums) \
  HEDDLE_MIXED_BUILTIN(before##_bf8_bf8##after, instruction, Bf8, Bf8, 8, sums)
HEDDLE_FP8_BUILTINS(mfma_f32_16x16x32, , mfma_16x16x32, 4)
HEDDLE_FP8_BUILTINS(wmma_f32_16x16x16, _w32_gfx12, wmma_rdna4_bytes, 8)
HEDDLE_MATRIX_BUILTIN(mfma_f64_16x16x4f64, mfma_f64, f64, 8, 4)
HEDDLE_MATRIX_BUILTIN(mfma_f32_16x16x8_xf32, mfma_16x16x8, tf32, 8, 4)
HEDDLE_MATRIX_BUILTIN(mfma_f32_16x16x16f16, mfma_16x16x16, f16, 8, 4)
HEDDLE_MATRIX_BUILTIN(mfma_f32_16x16x16bf16_1k, mfma_16x16x16, bf16, 8, 4)
HEDDLE_MATRIX_BUILTIN(mfma_f32_32x32x8f16, mfma_32x32x8, f16, 8, 16)
HEDDLE_MATRIX_BUILTIN(mfma_f32_32x32x8bf16_1k, mfma_32x32x8, bf16, 8, 16)
HEDDLE_MATRIX_BUILTIN(mfma_f32_16x16x4f32, mfma_16x16x4, float, 4, 4)
HEDDLE_MATRIX_BUILTIN(mfma_f32_32x32x2f32, mfma_32x32x2, float, 4, 16)
HEDDLE_MATRIX_BUILTIN(mfma_i32_16x16x16i8, mfma_16x16x16, i8, 4, 4)
HEDDLE_MATRIX_BUILTIN(mfma_i32_32x32x8i8, mfma_32x32x8, i8, 4, 16)
HEDDLE_MATRIX_BUILTIN(mfma_i32_16x16x32_i8, mfma_16x16x32, i8, 8, 4)
HEDDLE_MATRIX_BUILTIN(mfma_i32_32x32x16_i8, mfma_32x32x16, i8, 8, 16)
HEDDLE_MATRIX_BUILTIN(wmma_f32_16x16x16_f16_w32, wmma_rdna3, f16, 32, 8)
HEDDLE_MATRIX_BUILTIN(wmma_f32_16x16x16_bf16_w32, wmma_rdna3, bf16, 32, 8)
HEDDLE_MATRIX_BUILTIN(wmma_f32_16x16x16_f16_w32_gfx12, wmma_rdna4, f16, 16, 8)
HEDDLE_MATRIX_BUILTIN(wmma_f32_16x16x16_bf16_w32_gfx12, wmma_rdna4, bf16, 16, 8)
HEDDLE_MATRIX_BUILTIN(smfmac_f32_16x16x32_f16, smfmac, f16, 8, 4)
HEDDLE_MATRIX_BUILTIN(smfmac_f32_16x16x32_bf16, smfmac, bf16, 8, 4)
HEDDLE_MATRIX_BUILTIN(swmmac_f32_16x16x32_f16_w32, swmmac, f16, 16, 8)
HEDDLE_MATRIX_BUILTIN(swmmac_f32_16x16x32_bf16_w32, swmmac, bf16, 16, 8)
#undef HEDDLE_MIXED_BUILTIN
#undef HEDDLE_MATRIX_BUILTIN
#undef HEDDLE_FP8_BUILTINS

#define HEDDLE_INTEGER_BUILTIN(name, instruction, Unsigned, operand_bytes)                 \
  auto __builtin_amdgcn_##name(bool a_signed, const auto& a, bool b_signed, const auto& b, \
                               const auto& c, bool clamp) {                                \
    static_assert(sizeof a == (operand_bytes) && sizeof c == 32);                          \
    constexpr auto which = emulator::MatrixInstruction::instruction;                       \
    emulated::require_zero(                                                                \
        int{clamp || a_signed != b_signed || (a_signed && Same<Unsigned, u4>)});           \
    return a_signed ? emulated::product<i8, i8>(which, a, b, c)                            \
                    : emulated::product<Unsigned, Unsigned>(which, a, b, c);               \
  }
HEDDLE_INTEGER_BUILTIN(wmma_i32_16x16x16_iu8_w32, wmma_rdna3, u8, 16)
HEDDLE_INTEGER_BUILTIN(wmma_i32_16x16x16_iu8_w32_gfx12, wmma_rdna4_bytes, u8, 8)
HEDDLE_INTEGER_BUILTIN(wmma_i32_16x16x16_iu4_w32, wmma_rdna3, u4, 8)
HEDDLE_INTEGER_BUILTIN(wmma_i32_16x16x32_iu4_w32_gfx12, wmma_rdna4_nibbles, u4, 8)
#undef HEDDLE_INTEGER_BUILTIN

inline emulated::Buffer __builtin_amdgcn_make_buffer_rsrc(void* base, int stride, u32 bytes,
                                                          int /*format*/) {
  emulated::require_zero(stride);
  return {static_cast<const char*>(base), bytes};
}
#define HEDDLE_BUFFER_BUILTIN(bits)                                                          \
  inline auto __builtin_amdgcn_raw_buffer_load_b##bits(emulated::Buffer buffer, int offset,  \
                                                       int scalar_offset, int /*caching*/) { \
    return emulated::load_buffer<Vec<u8, (bits) / 8>>(buffer, offset, scalar_offset);        \
  }
HEDDLE_BUFFER_BUILTIN(8)
HEDDLE_BUFFER_BUILTIN(16)
HEDDLE_BUFFER_BUILTIN(32)
HEDDLE_BUFFER_BUILTIN(64)
HEDDLE_BUFFER_BUILTIN(128)
#undef HEDDLE_BUFFER_BUILTIN

inline u32 __builtin_amdgcn_workitem_id_x() { return emulated::machine->position()->thread; }
inline u32 __builtin_amdgcn_workgroup_id_x() { return emulated::machine->position()->block; }
inline u32 __builtin_amdgcn_workgroup_size_x() { return emulated::machine->position()->threads; }
inline u32 __builtin_amdgcn_grid_size_x() {
  return emulated::machine->position()->blocks * __builtin_amdgcn_workgroup_size_x();
}

inline void __builtin_amdgcn_s_barrier() { emulated::machine->block_sync(); }
inline void __builtin_amdgcn_wave_barrier() { emulated::machine->wave_sync(); }
inline void __builtin_amdgcn_fence(int /*order*/, const char* /*scope*/, const char* /*space*/) {}
inline void __builtin_amdgcn_sched_barrier(int /*mask*/) {}

inline int __builtin_amdgcn_readfirstlane(int value) { return emulated::machine->uniform(value); }
inline int __builtin_amdgcn_ds_bpermute(int address, int value) {
  return static_cast<int>(emulated::machine->shuffle(value, address / 4 & (wave_size - 1)));
}
inline u32 __builtin_amdgcn_perm(u32 high, u32 low, u32 selector) {
  return emulated::pick_bytes(low, high, selector, 8);
}

template <class Pair>
float __builtin_amdgcn_fdot2(Pair a, Pair b, float sum, bool clamp) {
  emulated::require_zero(clamp ? 1 : 0);
  const auto operand = [](Pair pair) {
    u32 bits = bit_cast<u32>(pair);
    if constexpr (describe(build_target).flushes_subnormals) {
      if ((bits & 0x7c00) == 0) bits &= 0xffff8000;
      if ((bits & 0x7c000000) == 0) bits &= 0x8000ffff;
    }
    return Vec<f16, 2>{{bits}};
  };
  return emulated::dot(operand(a), operand(b), sum);
}
inline int __builtin_amdgcn_sudot4(bool a_signed, int a, bool b_signed, int b, int sum,
                                   bool clamp) {
  emulated::require_zero(clamp ? 1 : 0);
  return emulated::dot(a, a_signed, b, b_signed, sum);
}
inline int __builtin_amdgcn_sdot4(int a, int b, int sum, bool clamp) {
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, clamp);
}
inline u32 __builtin_amdgcn_udot4(u32 a, u32 b, u32 sum, bool clamp) {
  emulated::require_zero(clamp ? 1 : 0);
  return static_cast<u32>(emulated::dot(a, false, b, false, static_cast<int>(sum)));
}

inline float __builtin_amdgcn_exp2f(float x) { return __builtin_exp2f(x); }
inline float __builtin_amdgcn_rcpf(float x) { return 1 / x; }

}  // namespace heddle
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

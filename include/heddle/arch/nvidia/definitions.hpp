// The intrinsics of arch/portable.hpp on NVIDIA, real or emulated. See also memory.hpp.
#pragma once

#include "heddle/arch/nvidia/ptx.hpp"
#include "heddle/arch/portable.hpp"

#if __CUDA_ARCH__ == 900 && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
static_assert(heddle::build_target != heddle::Target::sm_90a,
              "heddle: compile for Hopper with -gencode=arch=compute_90a,code=sm_90a");
#endif

namespace heddle::arch {

HEDDLE_DEVICE int thread_index() {
  return HEDDLE_EITHER(static_cast<int>(threadIdx.x), emulated::machine->position()->thread);
}
HEDDLE_DEVICE int block_index() {
  return HEDDLE_EITHER(static_cast<int>(blockIdx.x), emulated::machine->position()->block);
}
HEDDLE_DEVICE int block_count() {
  return HEDDLE_EITHER(static_cast<int>(gridDim.x), emulated::machine->position()->blocks);
}

HEDDLE_DEVICE void block_sync() { HEDDLE_EITHER(__syncthreads(), emulated::machine->block_sync()); }
HEDDLE_DEVICE void wave_sync() { HEDDLE_EITHER(__syncwarp(), emulated::machine->wave_sync()); }
HEDDLE_DEVICE void keep_order() {}
HEDDLE_DEVICE int uniform(int value) {
  return HEDDLE_EITHER(__shfl_sync(~0U, value, 0), emulated::machine->uniform(value));
}
HEDDLE_DEVICE u32 shuffle_xor(u32 value, int mask) {
  return HEDDLE_EITHER(__shfl_xor_sync(~0U, value, mask),
                       emulated::machine->shuffle(value, (thread_index() ^ mask) & 31));
}

HEDDLE_DEVICE void wait_for_earlier_kernels() {
  HEDDLE_EMULATE(emulated::machine->wait_for_earlier_kernels());
  // clang-format off
  if constexpr (describe(build_target).tma) HEDDLE_PTX("griddepcontrol.wait;" ::: "memory");
  // clang-format on
}
HEDDLE_DEVICE void release_later_kernels() {
  if constexpr (describe(build_target).tma) HEDDLE_PTX("griddepcontrol.launch_dependents;");
}

HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  return HEDDLE_EITHER(dot(a[1], b[1], dot(a[0], b[0], sum)), emulated::dot(a, b, sum));
}
HEDDLE_DEVICE int dot(Vec<i8, 4> a, Vec<i8, 4> b, int sum) {
  return HEDDLE_EITHER(__dp4a(static_cast<int>(a.words[0]), static_cast<int>(b.words[0]), sum),
                       emulated::dot(a.words[0], true, b.words[0], true, sum));
}
HEDDLE_DEVICE int dot(Vec<u8, 4> a, Vec<u8, 4> b, int sum) {
  return HEDDLE_EITHER(static_cast<int>(__dp4a(a.words[0], b.words[0], static_cast<u32>(sum))),
                       emulated::dot(a.words[0], false, b.words[0], false, sum));
}

HEDDLE_DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector) {
  return HEDDLE_EITHER(__byte_perm(low, high, selector),
                       emulated::pick_bytes(low, high, selector, 4));
}

HEDDLE_DEVICE float exp2(float x) {
  HEDDLE_EITHER(asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)), x = __builtin_exp2f(x));
  return x;
}
HEDDLE_DEVICE float reciprocal(float x) {
  HEDDLE_EITHER(asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)), x = 1 / x);
  return x;
}

}  // namespace heddle::arch

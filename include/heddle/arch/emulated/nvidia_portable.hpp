// The portable intrinsics as NVIDIA's chips execute them.
#pragma once

#include "heddle/arch/emulated/machine.hpp"
#include "heddle/arch/portable.hpp"

namespace heddle::arch {

HEDDLE_DEVICE int thread_index() { return emulated::machine->position()->thread; }
HEDDLE_DEVICE int block_index() { return emulated::machine->position()->block; }
HEDDLE_DEVICE int block_count() { return emulated::machine->position()->blocks; }

HEDDLE_DEVICE void block_sync() { emulated::machine->block_sync(); }
HEDDLE_DEVICE void wave_sync() { emulated::machine->wave_sync(); }
HEDDLE_DEVICE void keep_order() {}
HEDDLE_DEVICE int uniform(int value) { return emulated::machine->uniform(value); }
HEDDLE_DEVICE u32 shuffle_xor(u32 value, int mask) {
  return emulated::machine->shuffle(value, (thread_index() ^ mask) & (wave_size - 1));
}

HEDDLE_DEVICE void wait_for_earlier_kernels() { emulated::machine->wait_for_earlier_kernels(); }
HEDDLE_DEVICE void release_later_kernels() {}

HEDDLE_DEVICE double dot(double a, double b, double sum) { return __builtin_fma(a, b, sum); }
HEDDLE_DEVICE float dot(float a, float b, float sum) { return __builtin_fmaf(a, b, sum); }
HEDDLE_DEVICE float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  return emulated::dot(a, b, sum);
}
HEDDLE_DEVICE float dot(Vec<bf16, 2> a, Vec<bf16, 2> b, float sum) {
  return dot(a[1], b[1], dot(a[0], b[0], sum));
}
HEDDLE_DEVICE int dot(Vec<i8, 4> a, Vec<i8, 4> b, int sum) {
  return emulated::dot(a.words[0], true, b.words[0], true, sum);
}
HEDDLE_DEVICE int dot(Vec<u8, 4> a, Vec<u8, 4> b, int sum) {
  return emulated::dot(a.words[0], false, b.words[0], false, sum);
}

HEDDLE_DEVICE u32 permute_bytes(u32 low, u32 high, u32 selector) {
  return emulated::pick_bytes(low, high, selector, 4);
}

HEDDLE_DEVICE float exp2(float x) { return __builtin_exp2f(x); }
HEDDLE_DEVICE float reciprocal(float x) { return 1 / x; }

}  // namespace heddle::arch

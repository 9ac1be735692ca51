// The kernel's side of the emulator's interface.
#pragma once

#include "heddle/arch/build_target.hpp"
#include "heddle/arch/emulated/interface.hpp"
#include "heddle/core/vector.hpp"

namespace heddle::emulated {

/// Hidden, so that each shared object has its own and can be unloaded.
[[gnu::visibility("hidden")]] inline const emulator::Interface* machine = nullptr;

inline void attach(const void* interface) {
  machine = static_cast<const emulator::Interface*>(interface);
}

/// What each thread of a launch runs.
template <class Kernel>
void run(const void* arguments) {
  machine->begin(build_target, Kernel::threads, Kernel::min_blocks);
  Kernel::run(*static_cast<const typename Kernel::Arguments*>(arguments));
}

template <class T, class OfB = T, class Sum, int Count>
void multiply(emulator::MatrixInstruction instruction, Vec<Sum, Count>& c, const void* a,
              const void* b, u32 metadata = 0) {
  machine->multiply(
      {instruction, number_of<T>, number_of<OfB>, number_of<Sum>, a, b, &c, metadata});
}

inline float dot(Vec<f16, 2> a, Vec<f16, 2> b, float sum) {
  const float* values = machine->f16_values;
  sum += values[a.words[0] & 0xffff] * values[b.words[0] & 0xffff];
  return sum + values[a.words[0] >> 16] * values[b.words[0] >> 16];
}

/// Four products of bytes, added with wrap-around.
inline int dot(u32 a, bool a_signed, u32 b, bool b_signed, int sum) {
  const auto at = [](u32 word, int i, bool is_signed) {
    return is_signed ? int{Vec<i8, 4>{{word}}[i]} : int{Vec<u8, 4>{{word}}[i]};
  };
  int products = 0;
  for (int i = 0; i < 4; ++i) products += at(a, i, a_signed) * at(b, i, b_signed);
  return static_cast<int>(static_cast<u32>(sum) + static_cast<u32>(products));
}

/// Each `step` bits of `selector` pick a byte of (high:low).
inline u32 pick_bytes(u32 low, u32 high, u32 selector, int step) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    const u32 choice = selector >> (i * step) & ((1U << step) - 1);
    if (choice > 7) machine->report("a byte selector is over 7");
    result |= static_cast<u32>((u64{high} << 32 | low) >> (8 * choice) & 0xff) << (8 * i);
  }
  return result;
}

}  // namespace heddle::emulated

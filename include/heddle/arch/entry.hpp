// Turns a kernel into something that can be launched. A kernel is a type like this:
//
//   struct Kernel {
//     using Arguments = ...;                // trivially copyable
//     static constexpr int threads = 256;   // the most that a block has
//     static constexpr int min_blocks = 1;  // leave registers for so many blocks per processor
//     HEDDLE_DEVICE static void run(const Arguments&);
//   };
//
// `HEDDLE_ENTRY(name, Kernel)` defines the extern "C" entry point that the runtime loads.
#pragma once

#include "heddle/arch/intrinsics.hpp"

#if defined(HEDDLE_EMULATED)
// Under a host compiler it is a plain function in a shared object.
// The loader calls this once, with heddle::emulator::interface(), before it launches an entry.
extern "C" [[gnu::used, gnu::visibility("default")]] inline void heddle_attach(
    const void* interface) {
  heddle::emulated::attach(interface);
}
#define HEDDLE_ENTRY(name, ...)                                                \
  extern "C" [[gnu::visibility("default")]] void name(const void* arguments) { \
    ::heddle::emulated::run<__VA_ARGS__>(arguments);                           \
  }
#else

#if defined(HEDDLE_CUDA)
// __grid_constant__ lets TMA read a tensor map where it lies among the arguments.
#define HEDDLE_KERNEL_FUNCTION(name, Kernel)                               \
  __global__ void __launch_bounds__(Kernel::threads, Kernel::min_blocks)   \
      name(const __grid_constant__ typename Kernel::Arguments arguments) { \
    Kernel::run(arguments);                                                \
  }
#else
// AMD counts the waves on each of a processor's four SIMDs.
#define HEDDLE_KERNEL_FUNCTION(name, Kernel)                                                \
  __attribute__((global, amdgpu_flat_work_group_size(1, Kernel::threads),                   \
                 amdgpu_waves_per_eu(heddle::ceil_div(Kernel::min_blocks * Kernel::threads, \
                                                      4 * heddle::wave_size)))) void        \
  name(const typename Kernel::Arguments arguments) {                                        \
    Kernel::run(arguments);                                                                 \
  }
#endif

#define HEDDLE_ENTRY(name, Kernel) extern "C" HEDDLE_KERNEL_FUNCTION(name, Kernel)

namespace heddle::arch {
/// The entry point that `arch::launch` uses.
template <class Kernel>
HEDDLE_KERNEL_FUNCTION(entry, Kernel)
}  // namespace heddle::arch

#endif

// Launches from host code that g++ compiled. The program links the emulator.
#pragma once

#include "heddle/arch/error.hpp"
#include "heddle/arch/intrinsics.hpp"

namespace heddle::emulated {

[[gnu::visibility("hidden")]] inline void attach_linked_emulator() {
  [[maybe_unused]] static const bool once = (attach(emulator::interface()), true);
}

}  // namespace heddle::emulated

namespace heddle::arch {

template <class Kernel>
void launch(const LaunchShape& shape, const typename Kernel::Arguments& arguments,
            Stream /*stream*/) {
  emulated::attach_linked_emulator();
  emulator::launch(build_target, shape, emulated::run<Kernel>, &arguments, sizeof arguments);
}

inline TensorMap encode(const TensorMapSpec& spec) { return emulator::encode(spec); }

inline int processor_count() { return describe(build_target).processors; }

/// Emulated kernels reach all of the host's memory.
inline bool reaches(const void* pointer) { return pointer != nullptr; }

}  // namespace heddle::arch

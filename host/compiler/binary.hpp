#pragma once

#include <string>

#include "heddle/device.hpp"

namespace heddle {

/// What a compiler gives back.
struct Binary {
  std::string code;
  std::string log;
};

/// The kernel from memory, the disk cache or the compiler. It lives until the process ends.
const Binary& binary_of(const KernelSource& source, const TargetName& target);

/// Has a process of its own put the kernel into the disk cache, and waits for it. Threads that
/// compile many kernels do this first, since NVRTC's front end runs on one thread of a process at a
/// time. A failure is left for `binary_of` to meet and report.
void compile_in_child(const KernelSource& source, const TargetName& target);

}  // namespace heddle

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

}  // namespace heddle

// What each backend offers to devices.cpp.
#pragma once

#include <memory>
#include <string>

#include "heddle/device.hpp"

namespace heddle {

/// One vendor's GPUs. Ordinals are the vendor's own.
class Platform {
 public:
  virtual ~Platform() = default;
  virtual int count() const = 0;
  /// The calling thread's current GPU.
  virtual int current() const = 0;
  /// As the driver names it. Opening the GPU to ask would take time and memory.
  virtual std::string architecture(int ordinal) const = 0;
  virtual std::unique_ptr<Device> open(int ordinal, const TargetName& target) const = 0;
};

// Each raises an Error that says why, if there is no driver or no GPU.
std::unique_ptr<Platform> cuda_platform();
std::unique_ptr<Platform> hip_platform();

std::unique_ptr<Device> open_emulator(const TargetName& target);

/// What tells a device's kernels apart.
inline std::string key_of(const KernelSource& source) { return source.name + '\0' + source.text; }

}  // namespace heddle

// The devices that the tests run on.
#pragma once

#include <string>
#include <vector>

#include "heddle/device.hpp"

namespace heddle::test {

inline bool has_gpu() { return !default_device().info().target.emulated; }

/// An emulated target for each set of instructions, and the GPU if there is one.
inline std::vector<Device*> tested_devices() {
  std::vector<Device*> devices;
  for (const char* target : {"sm_75", "sm_80", "sm_90a", "gfx90a", "gfx942", "gfx950", "gfx1030",
                             "gfx1100", "gfx1201"}) {
    devices.push_back(&device_for(std::string("emu:") + target));
  }
  if (has_gpu()) devices.push_back(&default_device());
  return devices;
}

/// Fit for the name of a test.
inline std::string label_of(const Device& device) {
  const TargetName& target = device.info().target;
  return (target.emulated ? "emu_" : "gpu_") + std::string(describe(target.target).name);
}

}  // namespace heddle::test

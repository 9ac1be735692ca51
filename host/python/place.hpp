// Where an array's memory lies, and which device works on it.
#pragma once

#include <string>

#include "heddle/device.hpp"
#include "python/dlpack.hpp"

namespace heddle::python {

struct Place {
  dlpack::DeviceType type = dlpack::cpu;  ///< cpu, cuda or rocm
  int ordinal = 0;

  bool on_host() const { return type == dlpack::cpu; }
  bool operator==(const Place&) const = default;
};

/// Pinned memory counts as the host's, and managed memory as its GPU's.
Place place_of(const dlpack::Tensor& tensor, const char* name);
/// As in "cuda:0".
std::string to_string(const Place& place);
/// The GPU, or for the host the emulator of the target that HEDDLE_TARGET names.
Device& device_at(const Place& place);

}  // namespace heddle::python

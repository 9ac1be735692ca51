#include "python/place.hpp"

#include <fmt/core.h>

#include "system/environment.hpp"

namespace heddle::python {

Place place_of(const dlpack::Tensor& tensor, const char* name) {
  switch (tensor.device.device_type) {
    case dlpack::cpu:
    case dlpack::cuda_pinned:
    case dlpack::rocm_pinned: return {};
    case dlpack::cuda:
    case dlpack::cuda_managed: return {dlpack::cuda, tensor.device.device_id};
    case dlpack::rocm: return {dlpack::rocm, tensor.device.device_id};
    default:
      throw Error(fmt::format("{} is not in host, CUDA or ROCm memory (DLPack device type {})",
                              name, tensor.device.device_type));
  }
}

std::string to_string(const Place& place) {
  if (place.on_host()) return "the host";
  return fmt::format("{}:{}", place.type == dlpack::cuda ? "cuda" : "rocm", place.ordinal);
}

Device& device_at(const Place& place) {
  if (place.on_host()) {
    const std::string_view named = environment("HEDDLE_TARGET");
    TargetName target = parse_target(named.empty() ? "sm_90a" : named);
    target.emulated = true;
    return device_for(to_string(target));
  }
  // The runtime numbers the GPUs of both vendors in one sequence, and raises past its end.
  const Vendor vendor = place.type == dlpack::cuda ? Vendor::nvidia : Vendor::amd;
  for (int index = place.ordinal;; ++index) {
    Device& device = gpu(index);
    const DeviceInfo& info = device.info();
    if (describe(info.target.target).vendor == vendor && info.ordinal == place.ordinal)
      return device;
  }
}

}  // namespace heddle::python

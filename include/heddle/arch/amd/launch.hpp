// arch/launch.hpp on the HIP runtime.
#pragma once

#include <hip/hip_runtime.h>

#include <string>

#include "heddle/arch/entry.hpp"
#include "heddle/arch/error.hpp"
#include "heddle/arch/launch_shape.hpp"

namespace heddle::arch {
namespace detail {

inline void check(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // so that the caller's next check does not meet it again
  throw Error(std::string("HIP could not ") + action + ": " + hipGetErrorString(status));
}

inline int current_device() {
  int device = 0;
  check(hipGetDevice(&device), "find a GPU");
  return device;
}

/// Asked before a launch, since some HIP runtimes abort when they find no code for the GPU.
inline void require_chip(int device, const TargetInfo& target) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, device), "query the GPU");
  const std::string with_features = properties.gcnArchName;  // as in "gfx942:sramecc+:xnack-"
  const std::string chip = with_features.substr(0, with_features.find(':'));
  const std::string suitable = std::string(" ") + target.name + " " + target.family + " ";
  if (suitable.find(" " + chip + " ") == std::string::npos) {
    throw Error(std::string("a kernel built for ") + target.name + " cannot run on this " + chip +
                " GPU");
  }
}

}  // namespace detail

template <class Kernel>
void launch(const LaunchShape& shape, const typename Kernel::Arguments& arguments, Stream stream) {
  if (shape.cluster != 1) throw Error("AMD GPUs have no clusters");
  // One bit for each device; a set per thread needs no lock.
  thread_local u64 checked = 0;
  const int device = detail::current_device();
  const u64 bit = device < 64 ? u64{1} << device : 0;
  if ((checked & bit) == 0) detail::require_chip(device, describe(build_target));
  checked |= bit;
  void* parameters[] = {const_cast<typename Kernel::Arguments*>(&arguments)};
  detail::check(hipLaunchKernel(reinterpret_cast<const void*>(&entry<Kernel>), dim3(shape.blocks),
                                dim3(shape.threads), parameters, shape.shared_bytes,
                                static_cast<hipStream_t>(stream)),
                "launch a kernel");
}

inline TensorMap encode(const TensorMapSpec&) { throw Error("AMD GPUs have no tensor maps"); }

inline int processor_count() {
  int count = 0;
  detail::check(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount,
                                      detail::current_device()),
                "query the GPU");
  return count;
}

inline bool reaches(const void* address) {
  const int device = detail::current_device();
  hipPointerAttribute_t pointer{};
  // For ordinary host memory HIP 5 fails, and HIP 6 gives no device pointer.
  if (hipPointerGetAttributes(&pointer, address) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    return false;
  }
  if (pointer.isManaged != 0) return true;
  return pointer.devicePointer != nullptr &&
         (pointer.hostPointer != nullptr || pointer.device == device);
}

}  // namespace heddle::arch

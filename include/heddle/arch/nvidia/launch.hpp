// arch/launch.hpp on the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "heddle/arch/entry.hpp"
#include "heddle/arch/error.hpp"
#include "heddle/arch/launch_shape.hpp"
#include "heddle/arch/nvidia/encode_tensor_map.hpp"

namespace heddle::arch {
namespace detail {

[[noreturn, gnu::cold]] inline void fail(cudaError_t status, const char* action) {
  cudaGetLastError();  // so that the caller's next check does not meet it again
  throw Error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail(status, action);
}

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find a GPU");
  return device;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()), "query the GPU");
  return value;
}

/// Loads a kernel on the current device, and lets it use all the shared memory there.
[[gnu::cold]] inline void prepare(const void* kernel, const char* target) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status != cudaSuccess) {
    const int architecture = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                             device_attribute(cudaDevAttrComputeCapabilityMinor);
    check(status, (std::string("load a kernel built for ") + target + " on this sm_" +
                   std::to_string(architecture) + " GPU")
                      .c_str());
  }
  const int bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                    static_cast<int>(attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "give a kernel its shared memory");
}

inline void launch(const void* kernel, const LaunchShape& shape, bool early, const void* arguments,
                   Stream stream) {
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (shape.cluster > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  }
  if (early) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{.gridDim = dim3(shape.blocks),
                                  .blockDim = dim3(shape.threads),
                                  .dynamicSmemBytes = static_cast<size_t>(shape.shared_bytes),
                                  .stream = static_cast<cudaStream_t>(stream),
                                  .attrs = attributes,
                                  .numAttrs = count};
  void* parameters[] = {const_cast<void*>(arguments)};
  check(cudaLaunchKernelExC(&config, kernel, parameters), "launch a kernel");
}

}  // namespace detail

template <class Kernel>
void launch(const LaunchShape& shape, const typename Kernel::Arguments& arguments, Stream stream) {
  constexpr TargetInfo target = describe(build_target);
  const auto* kernel = reinterpret_cast<const void*>(&entry<Kernel>);
  // One bit for each device; a set per thread needs no lock.
  thread_local u64 prepared = 0;
  const int device = detail::current_device();
  const u64 bit = device < 64 ? u64{1} << device : 0;
  if ((prepared & bit) == 0) detail::prepare(kernel, target.name);
  prepared |= bit;
  detail::launch(kernel, shape, shape.starts_early && target.tma, &arguments, stream);
}

inline TensorMap encode(const TensorMapSpec& spec) {
  const auto look_up = []<class Function>(const char* name, Function& found) {
    // Asking for a limit gives a new thread the context that the driver needs.
    size_t limit = 0;
    detail::check(cudaDeviceGetLimit(&limit, cudaLimitStackSize), "open the GPU");
    void* function = nullptr;
    detail::check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault),
                  "reach the driver");
    if (function == nullptr) throw Error("the CUDA driver is too old for tensor maps");
    found = reinterpret_cast<Function>(function);
  };
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): each thread initialises its own
  thread_local const nvidia::MapEncoders encoders = [&] {
    nvidia::MapEncoders both{};
    look_up("cuTensorMapEncodeTiled", both.tiled);
    look_up("cuTensorMapEncodeIm2col", both.im2col);
    return both;
  }();
  return nvidia::encode_tensor_map(encoders, spec);
}

inline int processor_count() { return detail::device_attribute(cudaDevAttrMultiProcessorCount); }

inline bool reaches(const void* address) {
  cudaPointerAttributes pointer{};
  detail::check(cudaPointerGetAttributes(&pointer, address), "look up a pointer");
  if (pointer.type == cudaMemoryTypeDevice) return pointer.device == detail::current_device();
  return pointer.type != cudaMemoryTypeUnregistered;
}

}  // namespace heddle::arch

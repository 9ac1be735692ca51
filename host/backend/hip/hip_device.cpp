#include <array>

#include "backend/gpu_device.hpp"
#include "backend/hip/api.hpp"

namespace heddle {
namespace {

class HipKernel final : public LoadedKernel {
 public:
  HipKernel(int ordinal, hipFunction_t function) : ordinal_(ordinal), function_(function) {}

  void launch(const LaunchShape& shape, const void* arguments, std::size_t bytes,
              Stream stream) const override {
    if (shape.cluster != 1) throw Error("AMD GPUs have no clusters");
    if (std::int64_t{shape.blocks} * shape.threads > std::numeric_limits<std::uint32_t>::max()) {
      throw Error("HIP cannot launch 2^32 threads or more");
    }
    // The one way of passing arguments that every release documents.
    std::array<void*, 5> extra = {HIP_LAUNCH_PARAM_BUFFER_POINTER, const_cast<void*>(arguments),
                                  HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
    const HipApi::Scope scope(ordinal_);
    HipApi::get().launch(function_, shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes,
                         static_cast<hipStream_t>(stream), nullptr, extra.data());
  }

 private:
  int ordinal_;
  hipFunction_t function_;
};

class HipDevice final : public GpuDevice<HipApi> {
 public:
  explicit HipDevice(const DeviceInfo& info) : GpuDevice(info, info.ordinal) {}

  TensorMap encode(const TensorMapSpec&) override { throw Error("AMD GPUs have no tensor maps"); }

  bool reaches(const void* address) override {
    const BesideCapture scope(context());
    hipPointerAttribute_t pointer{};
    // For ordinary host memory HIP 5 fails, and HIP 6 gives no device pointer. The two also number
    // the memory types differently, so the type is not consulted.
    if (!api().pointer_attributes.attempt(&pointer, address)) {
      api().clear_error.attempt();
      return false;
    }
    if (pointer.isManaged != 0) return true;
    return pointer.devicePointer != nullptr &&
           (pointer.hostPointer != nullptr || pointer.device == info().ordinal);
  }

 private:
  std::unique_ptr<LoadedKernel> make_kernel(hipFunction_t function) const override {
    return std::make_unique<HipKernel>(context(), function);
  }
};

class HipPlatform final : public Platform {
 public:
  HipPlatform() { api_.device_count(&count_); }

  int count() const override { return count_; }

  int current() const override {
    int ordinal = 0;
    api_.current_device(&ordinal);
    return ordinal;
  }

  std::string architecture(int ordinal) const override { return properties(ordinal).gcnArchName; }

  std::unique_ptr<Device> open(int ordinal, const TargetName& target) const override {
    const hipDeviceProp_t gpu = properties(ordinal);
    // HIP reports the L2 of one chiplet.
    const std::size_t chiplets = describe(target.target).chiplets;
    return std::make_unique<HipDevice>(DeviceInfo{.target = target,
                                                  .name = gpu.name,
                                                  .ordinal = ordinal,
                                                  .processors = gpu.multiProcessorCount,
                                                  .l2_bytes = chiplets * gpu.l2CacheSize,
                                                  .memory_bytes = gpu.totalGlobalMem});
  }

 private:
  hipDeviceProp_t properties(int ordinal) const {
    hipDeviceProp_t gpu{};
    api_.device_properties(&gpu, ordinal);
    return gpu;
  }

  const HipApi& api_ = HipApi::get();
  int count_ = 0;
};

}  // namespace

std::unique_ptr<Platform> hip_platform() { return std::make_unique<HipPlatform>(); }

}  // namespace heddle

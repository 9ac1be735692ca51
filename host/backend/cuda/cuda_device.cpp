#include <array>

#include "backend/cuda/api.hpp"
#include "backend/gpu_device.hpp"
#include "heddle/arch/nvidia/encode_tensor_map.hpp"

namespace heddle {
namespace {

CUdevice device_at(int ordinal) {
  CUdevice device = 0;
  CudaApi::get().device_at(&device, ordinal);
  return device;
}

int attribute(int ordinal, CUdevice_attribute which) {
  int value = 0;
  CudaApi::get().device_attribute(&value, which, device_at(ordinal));
  return value;
}

class CudaKernel final : public LoadedKernel {
 public:
  CudaKernel(CUcontext context, CUfunction function, bool can_start_early)
      : context_(context), function_(function), can_start_early_(can_start_early) {}

  void launch(const LaunchShape& shape, const void* arguments, std::size_t,
              Stream stream) const override {
    std::array<CUlaunchAttribute, 2> attributes{};
    unsigned count = 0;
    if (shape.cluster > 1) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      attributes[count++].value.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
    }
    if (shape.starts_early && can_start_early_) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      attributes[count++].value.programmaticStreamSerializationAllowed = 1;
    }
    const CUlaunchConfig config{.gridDimX = static_cast<unsigned>(shape.blocks),
                                .gridDimY = 1,
                                .gridDimZ = 1,
                                .blockDimX = static_cast<unsigned>(shape.threads),
                                .blockDimY = 1,
                                .blockDimZ = 1,
                                .sharedMemBytes = static_cast<unsigned>(shape.shared_bytes),
                                .hStream = static_cast<CUstream>(stream),
                                .attrs = attributes.data(),
                                .numAttrs = count};
    void* parameter = const_cast<void*>(arguments);
    const CudaApi::Scope scope(context_);
    CudaApi::get().launch(&config, function_, &parameter, nullptr);
  }

 private:
  CUcontext context_;
  CUfunction function_;
  bool can_start_early_;
};

class CudaDevice final : public GpuDevice<CudaApi> {
 public:
  CudaDevice(DeviceInfo info, CUcontext context) : GpuDevice(std::move(info), context) {}

  TensorMap encode(const TensorMapSpec& spec) override {
    const BesideCapture scope(context());
    return nvidia::encode_tensor_map({api().encode_tiled, api().encode_im2col}, spec);
  }

  bool reaches(const void* address) override {
    // The driver leaves these zero for memory that it does not know.
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    std::array which = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    std::array<void*, which.size()> values = {&type, &managed, &ordinal};
    const BesideCapture scope(context());
    if (!api().pointer_attributes.attempt(which.size(), which.data(), values.data(),
                                          reinterpret_cast<CUdeviceptr>(address))) {
      return false;
    }
    if (managed != 0 || type == CU_MEMORYTYPE_HOST) return true;
    return type == CU_MEMORYTYPE_DEVICE && ordinal == info().ordinal;
  }

 private:
  std::unique_ptr<LoadedKernel> make_kernel(CUfunction function) const override {
    int static_bytes = 0;
    api().function_attribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    const int limit =
        attribute(info().ordinal, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    api().set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 limit - static_bytes);
    return std::make_unique<CudaKernel>(context(), function, describe(info().target.target).tma);
  }
};

class CudaPlatform final : public Platform {
 public:
  CudaPlatform() {
    api_.initialize(0);
    api_.device_count(&count_);
  }

  int count() const override { return count_; }

  /// A thread with no context has the first GPU, as it does in the runtime API.
  int current() const override {
    CUdevice device = 0;
    if (count_ == 1 || !api_.current_device.attempt(&device)) return 0;
    for (int ordinal = 1; ordinal < count_; ++ordinal) {
      if (device_at(ordinal) == device) return ordinal;
    }
    return 0;
  }

  std::string architecture(int ordinal) const override {
    return "sm_" +
           std::to_string(10 * attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  }

  std::unique_ptr<Device> open(int ordinal, const TargetName& target) const override {
    const CUdevice device = device_at(ordinal);
    std::array<char, 256> name{};
    api_.device_name(name.data(), name.size(), device);
    DeviceInfo info{.target = target,
                    .name = name.data(),
                    .ordinal = ordinal,
                    .processors = attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
    info.l2_bytes = attribute(ordinal, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    api_.device_memory(&info.memory_bytes, device);
    // The runtime API and the frameworks use the primary context too, so memory and streams are
    // shared.
    CUcontext context = nullptr;
    api_.retain_primary_context(&context, device);
    return std::make_unique<CudaDevice>(std::move(info), context);
  }

 private:
  const CudaApi& api_ = CudaApi::get();
  int count_ = 0;
};

}  // namespace

std::unique_ptr<Platform> cuda_platform() { return std::make_unique<CudaPlatform>(); }

}  // namespace heddle

// The HIP runtime, loaded on demand, under the names that GpuDevice uses.
#pragma once

#include <hip/hip_runtime_api.h>

#include "backend/driver_call.hpp"
#include "build_config.hpp"
#include "system/files.hpp"

namespace heddle {

struct HipApi {
  using Context = int;  ///< the GPU's ordinal
  using Event = hipEvent_t;
  using Executable = hipGraphExec_t;
  using Function = hipFunction_t;
  using Graph = hipGraph_t;
  using Module = hipModule_t;
  using Pointer = void*;
  using Pool = hipMemPool_t;
  using Stream = hipStream_t;

  static constexpr auto non_blocking = hipStreamNonBlocking;
  static constexpr auto relaxed_capture = hipStreamCaptureModeRelaxed;
  static constexpr auto thread_local_capture = hipStreamCaptureModeThreadLocal;
  static constexpr auto release_threshold = hipMemPoolAttrReleaseThreshold;

  static const HipApi& get() {
    static const HipApi api;
    return api;
  }

  static const char* explain(hipError_t status) {
    get().clear_error.attempt();  // or the program's next hipGetLastError would report it again
    return get().error_text(status);
  }

  static hipMemPoolProps pool_properties(int ordinal) {
    hipMemPoolProps properties{};
    properties.allocType = hipMemAllocationTypePinned;
    properties.location.type = hipMemLocationTypeDevice;
    properties.location.id = ordinal;
    return properties;
  }

  /// If the GPU cannot be made current, the call that needs it reports that.
  class Scope {
   public:
    explicit Scope(int ordinal) noexcept {
      changed_ = get().current_device.attempt(&before_) && before_ != ordinal &&
                 get().set_device.attempt(ordinal);
    }
    ~Scope() {
      if (changed_) get().set_device.attempt(before_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    int before_ = 0;
    bool changed_;
  };

  void copy(void* to, const void* from, std::size_t bytes) const {
    copy_of_kind(to, from, bytes, hipMemcpyDefault);
  }

  SharedLibrary library{locate(build_config::hip_runtime)};
  HEDDLE_IMPORT(error_text, hipGetErrorString);
  HEDDLE_DRIVER_CALL(clear_error, hipGetLastError);

  HEDDLE_DRIVER_CALL(device_count, hipGetDeviceCount);
  HEDDLE_DRIVER_CALL(device_properties, hipGetDeviceProperties);
  HEDDLE_DRIVER_CALL(current_device, hipGetDevice);
  HEDDLE_DRIVER_CALL(set_device, hipSetDevice);

  HEDDLE_DRIVER_CALL(load_module, hipModuleLoadData);
  HEDDLE_DRIVER_CALL(find_function, hipModuleGetFunction);
  HEDDLE_DRIVER_CALL(launch, hipModuleLaunchKernel);

  HEDDLE_DRIVER_CALL_AS(allocate, hipMalloc, hipError_t(void**, std::size_t));
  HEDDLE_DRIVER_CALL(release, hipFree);
  HEDDLE_DRIVER_CALL(create_pool, hipMemPoolCreate);
  HEDDLE_DRIVER_CALL(set_pool_attribute, hipMemPoolSetAttribute);
  HEDDLE_DRIVER_CALL_AS(allocate_from_pool, hipMallocFromPoolAsync,
                        hipError_t(void**, std::size_t, Pool, Stream));
  HEDDLE_DRIVER_CALL(release_to_pool, hipFreeAsync);
  HEDDLE_DRIVER_CALL(pointer_attributes, hipPointerGetAttributes);
  HEDDLE_DRIVER_CALL(copy_of_kind, hipMemcpy);
  HEDDLE_DRIVER_CALL(copy_on, hipMemcpyDtoDAsync);
  HEDDLE_DRIVER_CALL(fill, hipMemsetD8);

  HEDDLE_DRIVER_CALL(create_stream, hipStreamCreateWithFlags);
  HEDDLE_DRIVER_CALL(destroy_stream, hipStreamDestroy);
  HEDDLE_DRIVER_CALL(synchronize, hipStreamSynchronize);

  HEDDLE_DRIVER_CALL(exchange_capture_mode, hipThreadExchangeStreamCaptureMode);
  HEDDLE_DRIVER_CALL(begin_capture, hipStreamBeginCapture);
  HEDDLE_DRIVER_CALL(end_capture, hipStreamEndCapture);
  HEDDLE_DRIVER_CALL(destroy_graph, hipGraphDestroy);
  HEDDLE_DRIVER_CALL(instantiate_graph, hipGraphInstantiateWithFlags);
  HEDDLE_DRIVER_CALL(launch_graph, hipGraphLaunch);
  HEDDLE_DRIVER_CALL(destroy_executable, hipGraphExecDestroy);

  HEDDLE_DRIVER_CALL(create_event, hipEventCreateWithFlags);
  HEDDLE_DRIVER_CALL(destroy_event, hipEventDestroy);
  HEDDLE_DRIVER_CALL(record_event, hipEventRecord);
  HEDDLE_DRIVER_CALL(await_event, hipEventSynchronize);
  HEDDLE_DRIVER_CALL(elapsed_time, hipEventElapsedTime);
};

}  // namespace heddle

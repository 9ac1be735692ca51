// The CUDA driver, loaded on demand, under the names that GpuDevice uses.
#pragma once

#include <cuda.h>

#include "backend/driver_call.hpp"

namespace heddle {

struct CudaApi {
  using Context = CUcontext;
  using Event = CUevent;
  using Executable = CUgraphExec;
  using Function = CUfunction;
  using Graph = CUgraph;
  using Module = CUmodule;
  using Pointer = CUdeviceptr;
  using Pool = CUmemoryPool;
  using Stream = CUstream;

  static constexpr auto non_blocking = CU_STREAM_NON_BLOCKING;
  static constexpr auto relaxed_capture = CU_STREAM_CAPTURE_MODE_RELAXED;
  static constexpr auto thread_local_capture = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
  static constexpr auto release_threshold = CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;

  static const CudaApi& get() {
    static const CudaApi api;
    return api;
  }

  static const char* explain(CUresult status) {
    const char* text = nullptr;
    return get().error_text(status, &text) == CUDA_SUCCESS ? text : "unknown error";
  }

  static CUmemPoolProps pool_properties(int ordinal) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = ordinal;
    return properties;
  }

  /// If the context cannot be made current, the call that needs it reports that.
  class Scope {
   public:
    explicit Scope(CUcontext context) noexcept {
      CUcontext current = nullptr;
      get().current_context.attempt(&current);
      pushed_ = current != context && get().push_context.attempt(context);
    }
    ~Scope() {
      CUcontext popped = nullptr;
      if (pushed_) get().pop_context.attempt(&popped);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    bool pushed_;
  };

  SharedLibrary library{"libcuda.so.1"};
  HEDDLE_IMPORT(error_text, cuGetErrorString);
  HEDDLE_IMPORT(encode_tiled, cuTensorMapEncodeTiled);
  HEDDLE_IMPORT(encode_im2col, cuTensorMapEncodeIm2col);

  HEDDLE_DRIVER_CALL(initialize, cuInit);
  HEDDLE_DRIVER_CALL(device_count, cuDeviceGetCount);
  HEDDLE_DRIVER_CALL(device_at, cuDeviceGet);
  HEDDLE_DRIVER_CALL(device_name, cuDeviceGetName);
  HEDDLE_DRIVER_CALL(device_memory, cuDeviceTotalMem);
  HEDDLE_DRIVER_CALL(device_attribute, cuDeviceGetAttribute);

  HEDDLE_DRIVER_CALL(retain_primary_context, cuDevicePrimaryCtxRetain);
  HEDDLE_DRIVER_CALL(current_context, cuCtxGetCurrent);
  HEDDLE_DRIVER_CALL(current_device, cuCtxGetDevice);
  HEDDLE_DRIVER_CALL(push_context, cuCtxPushCurrent);
  HEDDLE_DRIVER_CALL(pop_context, cuCtxPopCurrent);

  HEDDLE_DRIVER_CALL(load_module, cuModuleLoadData);
  HEDDLE_DRIVER_CALL(find_function, cuModuleGetFunction);
  HEDDLE_DRIVER_CALL(function_attribute, cuFuncGetAttribute);
  HEDDLE_DRIVER_CALL(set_function_attribute, cuFuncSetAttribute);
  HEDDLE_DRIVER_CALL(launch, cuLaunchKernelEx);

  HEDDLE_DRIVER_CALL(allocate, cuMemAlloc);
  HEDDLE_DRIVER_CALL(release, cuMemFree);
  HEDDLE_DRIVER_CALL(create_pool, cuMemPoolCreate);
  HEDDLE_DRIVER_CALL(set_pool_attribute, cuMemPoolSetAttribute);
  HEDDLE_DRIVER_CALL(allocate_from_pool, cuMemAllocFromPoolAsync);
  HEDDLE_DRIVER_CALL(release_to_pool, cuMemFreeAsync);
  HEDDLE_DRIVER_CALL(pointer_attributes, cuPointerGetAttributes);
  HEDDLE_DRIVER_CALL(copy, cuMemcpy);
  HEDDLE_DRIVER_CALL(copy_on, cuMemcpyDtoDAsync);
  HEDDLE_DRIVER_CALL(fill, cuMemsetD8);

  HEDDLE_DRIVER_CALL(create_stream, cuStreamCreate);
  HEDDLE_DRIVER_CALL(destroy_stream, cuStreamDestroy);
  HEDDLE_DRIVER_CALL(synchronize, cuStreamSynchronize);

  HEDDLE_DRIVER_CALL(exchange_capture_mode, cuThreadExchangeStreamCaptureMode);
  HEDDLE_DRIVER_CALL(begin_capture, cuStreamBeginCapture);
  HEDDLE_DRIVER_CALL(end_capture, cuStreamEndCapture);
  HEDDLE_DRIVER_CALL(destroy_graph, cuGraphDestroy);
  HEDDLE_DRIVER_CALL(instantiate_graph, cuGraphInstantiateWithFlags);
  HEDDLE_DRIVER_CALL(launch_graph, cuGraphLaunch);
  HEDDLE_DRIVER_CALL(destroy_executable, cuGraphExecDestroy);

  HEDDLE_DRIVER_CALL(create_event, cuEventCreate);
  HEDDLE_DRIVER_CALL(destroy_event, cuEventDestroy);
  HEDDLE_DRIVER_CALL(record_event, cuEventRecord);
  HEDDLE_DRIVER_CALL(await_event, cuEventSynchronize);
  HEDDLE_DRIVER_CALL(elapsed_time, cuEventElapsedTime);
};

}  // namespace heddle

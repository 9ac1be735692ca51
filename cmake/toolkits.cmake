# Finds the GPU toolkits. Sets HEDDLE_WITH_CUDA and HEDDLE_WITH_HIP, and the paths of the tools and
# libraries that the runtime loads on demand.

set(HEDDLE_WITH_CUDA OFF)
if(HEDDLE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(HEDDLE_CUDA AND TARGET CUDA::nvrtc)
  set(HEDDLE_WITH_CUDA ON)
  find_library(HEDDLE_NVRTC_BUILTINS nvrtc-builtins HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
  find_program(HEDDLE_NVDISASM nvdisasm HINTS ${CUDAToolkit_BIN_DIR})
  file(REAL_PATH ${CUDA_nvrtc_LIBRARY} HEDDLE_NVRTC_FILE)
  file(REAL_PATH ${HEDDLE_NVRTC_BUILTINS} HEDDLE_NVRTC_BUILTINS_FILE)
  if(HEDDLE_NVDISASM)
    set(HEDDLE_NVDISASM_FILE ${HEDDLE_NVDISASM})
  endif()
endif()

set(HEDDLE_WITH_HIP OFF)
if(HEDDLE_HIP)
  find_path(HEDDLE_AMD_PREFIX include/hip/hiprtc.h NO_DEFAULT_PATH
    PATHS ENV HEDDLE_AMD_PREFIX ENV ROCM_PATH /opt/rocm /opt/heddle-amd /usr
    DOC "The folder of ROCm, or of the toolchain that scripts/amd-toolchain installs")
endif()
if(HEDDLE_HIP AND HEDDLE_AMD_PREFIX)
  find_program(HEDDLE_AMD_CLANG amdclang++ PATHS ${HEDDLE_AMD_PREFIX}/llvm/bin NO_DEFAULT_PATH)
  find_program(HEDDLE_AMD_CLANG NAMES clang++-22 clang++)
  find_library(HEDDLE_HIP_RUNTIME amdhip64 HINTS ${HEDDLE_AMD_PREFIX}/lib)
  find_library(HEDDLE_HIPRTC hiprtc HINTS ${HEDDLE_AMD_PREFIX}/lib)
endif()
if(HEDDLE_HIP AND HEDDLE_AMD_CLANG AND HEDDLE_HIP_RUNTIME AND HEDDLE_HIPRTC)
  # It prints its version and the chips that it knows.
  execute_process(
    COMMAND ${HEDDLE_AMD_CLANG} --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus
    OUTPUT_VARIABLE HEDDLE_AMD_CLANG_FACTS ERROR_VARIABLE HEDDLE_AMD_CLANG_FACTS)
  if(HEDDLE_AMD_CLANG_FACTS MATCHES "clang version ([0-9]+)" AND CMAKE_MATCH_1 LESS 19)
    message(WARNING "heddle is built without AMD: its kernels need clang 19 (ROCm 6.4) or later, "
      "and ${HEDDLE_AMD_CLANG} is ${CMAKE_MATCH_1}")
    set(HEDDLE_HIP OFF)
  endif()
endif()
if(HEDDLE_HIP AND HEDDLE_AMD_CLANG AND HEDDLE_HIP_RUNTIME AND HEDDLE_HIPRTC)
  set(HEDDLE_WITH_HIP ON)
  file(REAL_PATH ${HEDDLE_HIP_RUNTIME} HEDDLE_HIP_RUNTIME_FILE)
  file(REAL_PATH ${HEDDLE_HIPRTC} HEDDLE_HIPRTC_FILE)
  file(REAL_PATH ${HEDDLE_AMD_CLANG} clang_file)
  cmake_path(GET clang_file PARENT_PATH HEDDLE_LLVM_BIN)
  if(EXISTS ${HEDDLE_AMD_PREFIX}/hip.cfg)
    set(HEDDLE_AMD_CLANG_OPTION --config=${HEDDLE_AMD_PREFIX}/hip.cfg)
  else()
    set(HEDDLE_AMD_CLANG_OPTION --rocm-path=${HEDDLE_AMD_PREFIX})
  endif()

  # HIP's host API for the ordinary compiler. It links nothing.
  add_library(heddle_hip_headers INTERFACE)
  target_compile_definitions(heddle_hip_headers INTERFACE __HIP_PLATFORM_AMD__)
  # Searched last, since the prefix may hold its own copies of other libraries' headers.
  target_compile_options(heddle_hip_headers INTERFACE -idirafter${HEDDLE_AMD_PREFIX}/include)
endif()

message(STATUS "heddle: CUDA ${HEDDLE_WITH_CUDA}, HIP ${HEDDLE_WITH_HIP}")

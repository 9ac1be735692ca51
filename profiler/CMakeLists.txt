find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp page/*.cpp replay/*.cpp show/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(heddle_profiler STATIC ${sources} baseline/baseline.cpp baseline/blas.cpp)
target_include_directories(heddle_profiler PUBLIC .)
target_link_libraries(heddle_profiler
  PUBLIC heddle::runtime
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(heddle-profiler main.cpp)
target_link_libraries(heddle-profiler PRIVATE heddle_profiler)

add_executable(heddle-host-time host_time/main.cpp)
target_link_libraries(heddle-host-time PRIVATE heddle_profiler nlohmann_json::nlohmann_json)

# GPUs are timed by replaying graphs, so only the readers of long logs are worth an optimizer's time.
target_compile_options(heddle_profiler PRIVATE -O0)
target_compile_options(heddle-profiler PRIVATE -O0)
list(FILTER sources INCLUDE REGEX "/(text_lines|replay/(fields|shell_line)).cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2)

# The baselines' libraries are loaded on demand, so the profiler starts quickly and without them.
function(use_library_on_demand macro library)
  file(REAL_PATH ${library} file)
  target_compile_definitions(heddle_profiler PRIVATE ${macro}="${file}")
endfunction()

if(HEDDLE_WITH_CUDA AND TARGET CUDA::cublasLt AND TARGET CUDA::cublas
   AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.5)
  target_sources(heddle_profiler PRIVATE baseline/cublas.cpp)
  target_include_directories(heddle_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(heddle_profiler PRIVATE HEDDLE_WITH_CUBLAS)
  use_library_on_demand(HEDDLE_CUBLASLT_FILE ${CUDA_cublasLt_LIBRARY})
  use_library_on_demand(HEDDLE_CUBLAS_FILE ${CUDA_cublas_LIBRARY})
endif()

if(HEDDLE_WITH_HIP)
  find_library(HEDDLE_HIPBLASLT hipblaslt HINTS ${HEDDLE_AMD_PREFIX}/lib)
  if(HEDDLE_HIPBLASLT AND EXISTS ${HEDDLE_AMD_PREFIX}/include/hipblaslt/hipblaslt.h)
    target_sources(heddle_profiler PRIVATE baseline/hipblas.cpp)
    target_link_libraries(heddle_profiler PRIVATE heddle_hip_headers)
    target_compile_definitions(heddle_profiler PRIVATE HEDDLE_WITH_HIPBLAS)
    use_library_on_demand(HEDDLE_HIPBLASLT_FILE ${HEDDLE_HIPBLASLT})
  endif()
endif()

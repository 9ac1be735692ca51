file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^python/")

# Code in a folder named cuda/ or hip/ is built only with that toolkit.
set(cuda_sources ${sources})
set(hip_sources ${sources})
list(FILTER cuda_sources INCLUDE REGEX "/cuda/")
list(FILTER hip_sources INCLUDE REGEX "/hip/")
list(FILTER sources EXCLUDE REGEX "/(cuda|hip)/")

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
configure_file(${PROJECT_SOURCE_DIR}/cmake/build_config.hpp.in ${generated}/build_config.hpp @ONLY)

foreach(part elements job_kernel)
  file(READ reference/${part}.hpp ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reference/${part}.hpp)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/cmake/job_kernel_text.hpp.in
  ${generated}/reference/job_kernel_text.hpp @ONLY)

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/*.hpp ${PROJECT_SOURCE_DIR}/device/*.hpp)
# The list is a dependency too, so that a removed or renamed header is noticed.
file(CONFIGURE OUTPUT ${generated}/header_list.txt CONTENT "${kernel_headers}")
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
add_custom_command(OUTPUT ${generated}/headers.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${generated}/headers.cpp -P ${embed}
  DEPENDS ${kernel_headers} ${embed} ${generated}/header_list.txt
  COMMENT "Embedding the kernel headers" VERBATIM)

add_library(heddle_runtime STATIC ${sources} ${generated}/headers.cpp)
add_library(heddle::runtime ALIAS heddle_runtime)
# The profiler, the Python module and the tests also use this folder's own headers.
target_include_directories(heddle_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  PRIVATE ${generated})
target_link_libraries(heddle_runtime
  PUBLIC heddle::headers heddle_fmt
  PRIVATE Boost::context Threads::Threads ${CMAKE_DL_LIBS}
    $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(heddle_runtime PRIVATE
  HEDDLE_WITH_CUDA=$<BOOL:${HEDDLE_WITH_CUDA}> HEDDLE_WITH_HIP=$<BOOL:${HEDDLE_WITH_HIP}>)
if(HEDDLE_WITH_CUDA)
  target_sources(heddle_runtime PRIVATE ${cuda_sources})
  target_include_directories(heddle_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(HEDDLE_WITH_HIP)
  target_sources(heddle_runtime PRIVATE ${hip_sources})
  target_link_libraries(heddle_runtime PRIVATE $<BUILD_INTERFACE:heddle_hip_headers>)
endif()

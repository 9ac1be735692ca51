cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 LANGUAGES CXX)

set(HEDDLE_BUILD_TARGET sm_90a CACHE STRING
    "The target of device ops, unless a CMake target has a property of this name")
option(HEDDLE_CUDA "Use the CUDA toolkit if there is one" ON)
option(HEDDLE_HIP "Use ROCm or the AMD cross-compiler if there is one" ON)
option(HEDDLE_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_INSTALL "Add the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
add_compile_options(-Wall -Wextra)

include(cmake/dependencies.cmake)
include(cmake/toolkits.cmake)

add_library(heddle_headers INTERFACE)
add_library(heddle::headers ALIAS heddle_headers)
target_include_directories(heddle_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device>)
target_compile_features(heddle_headers INTERFACE cxx_std_20)
set(own_target $<TARGET_PROPERTY:HEDDLE_BUILD_TARGET>)
target_compile_definitions(heddle_headers INTERFACE
  HEDDLE_BUILD_TARGET=$<IF:$<BOOL:${own_target}>,${own_target},${HEDDLE_BUILD_TARGET}>)
# Kernels view the same registers and shared memory as several types.
target_compile_options(heddle_headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)

add_subdirectory(host)
add_subdirectory(profiler)
if(HEDDLE_PYTHON AND nanobind_FOUND)
  add_subdirectory(host/python)
endif()

if(SKBUILD)
  include(cmake/wheel.cmake)
elseif(HEDDLE_INSTALL)
  include(cmake/install.cmake)
endif()

if(HEDDLE_TESTS)
  enable_testing()
  include(cmake/programs.cmake)
  add_subdirectory(test)
  add_subdirectory(example)
endif()

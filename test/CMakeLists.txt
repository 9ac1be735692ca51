# In each folder:
#   *_test.cpp           go into one GoogleTest program, <folder>_test
#   x.<target>_test.cpp  is a program of its own, with that HEDDLE_BUILD_TARGET
#   *_test.cu            is a device-op program (see cmake/programs.cmake)
#   *_test.py            is a unittest file
add_compile_options(-O1)

add_executable(on_gpu support/on_gpu.cpp)
target_link_libraries(on_gpu PRIVATE heddle::runtime)

add_library(heddle_testing INTERFACE)
target_include_directories(heddle_testing INTERFACE .)
target_link_libraries(heddle_testing INTERFACE heddle::runtime GTest::gmock GTest::gtest_main)

set(python_environment
  HEDDLE_SOURCE_DIR=${PROJECT_SOURCE_DIR}
  HEDDLE_BUILD_DIR=${PROJECT_BINARY_DIR}
  HEDDLE_CXX=${CMAKE_CXX_COMPILER}
  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)
if(HEDDLE_WITH_CUDA)
  list(APPEND python_environment HEDDLE_NVCC=${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(HEDDLE_WITH_HIP)
  list(APPEND python_environment
    HEDDLE_AMD_PREFIX=${HEDDLE_AMD_PREFIX}
    HEDDLE_AMD_CLANG=${HEDDLE_AMD_CLANG}
    HEDDLE_AMD_CLANG_OPTION=${HEDDLE_AMD_CLANG_OPTION})
endif()

# For a program that compiles many kernels as it runs: ctest runs its shards side by side.
function(add_sharded_test program shards)
  foreach(number RANGE 1 ${shards})
    math(EXPR index "${number} - 1")
    heddle_add_test(${program}.${number} ${program} --gtest_brief=1)
    set_property(TEST ${program}.${number} APPEND PROPERTY ENVIRONMENT
      GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${index})
  endforeach()
endfunction()

function(add_to_gtest_program program source)
  if(NOT TARGET ${program})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE heddle_testing)
    if(program STREQUAL gemm_test)
      add_sharded_test(${program} 16)
    elseif(program STREQUAL conv_test)
      add_sharded_test(${program} 8)
    elseif(program STREQUAL faults_test)
      add_sharded_test(${program} 3)
    else()
      heddle_add_test(${program} ${program} --gtest_brief=1)
    endif()
  endif()
  target_sources(${program} PRIVATE ${source})
endfunction()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  *_test.cpp *_test.cu *_test.py)
if(NOT TARGET heddle_python)
  list(FILTER tests EXCLUDE REGEX "^python/")
endif()
foreach(test IN LISTS tests)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${test})
  cmake_path(GET test PARENT_PATH folder)
  cmake_path(GET test STEM LAST_ONLY stem)
  string(REPLACE / _ folder "${folder}")
  set(name ${folder}_${stem})
  if(test MATCHES "\\.py$")
    heddle_add_test(${name}.py ${Python_EXECUTABLE} -m unittest ${test})
    set_tests_properties(${name}.py PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_property(TEST ${name}.py APPEND PROPERTY ENVIRONMENT ${python_environment})
  elseif(test MATCHES "\\.cu$")
    heddle_add_device_program(${name} ${source} heddle_testing)
  elseif(stem MATCHES "\\.(.+)_test$")
    set(target ${CMAKE_MATCH_1})
    add_to_gtest_program(${name} ${source})
    set_target_properties(${name} PROPERTIES HEDDLE_BUILD_TARGET ${target})
  else()
    add_to_gtest_program(${folder}_test ${source})
  endif()
endforeach()
target_link_libraries(profiler_test PRIVATE heddle_profiler)
target_link_libraries(gemm_test PRIVATE heddle_profiler)

find_package(CLI11 CONFIG REQUIRED)
add_executable(heddle-stress stress/main.cpp stress/case.cpp stress/draw.cpp stress/round.cpp)
set_source_files_properties(stress/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(heddle-stress PRIVATE .)
target_link_libraries(heddle-stress PRIVATE heddle::runtime CLI11::CLI11)
heddle_add_test(stress heddle-stress --cases 600 --kernels 14)
heddle_add_test(stress.amd heddle-stress --cases 400 --kernels 10
  --target emu:gfx942,emu:gfx1100,emu:gfx90a,emu:gfx1201,emu:gfx950,emu:gfx1030)

target_sources(faults_test PRIVATE faults/specimen.cpp)
target_link_libraries(faults_test PRIVATE heddle_profiler)
if(HEDDLE_GPU MATCHES "^sm_" AND NOT HEDDLE_GPU STREQUAL sm_75)
  heddle_add_gpu_program(faults_cuda_program ${CMAKE_CURRENT_SOURCE_DIR}/faults/cuda_program.cu sm_75
    heddle_testing)
endif()

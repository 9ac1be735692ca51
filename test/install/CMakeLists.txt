# A user's project, for scripts/check-install. WAY says how it gets heddle, and FROM where.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(WAY STREQUAL package)
  find_package(heddle 0.1 REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(WAY STREQUAL headers)
  set(CMAKE_DISABLE_FIND_PACKAGE_Boost ON)
  find_package(heddle 0.1 REQUIRED COMPONENTS headers PATHS ${FROM} NO_DEFAULT_PATH)
elseif(WAY STREQUAL fetch)
  include(FetchContent)
  FetchContent_Declare(heddle GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(heddle)
else()
  add_subdirectory(${FROM} _deps/heddle-build)
endif()

add_executable(descriptors descriptors.cpp)
target_link_libraries(descriptors PRIVATE heddle::headers)

if(NOT WAY STREQUAL headers)
  add_executable(runtime_call runtime_call.cpp)
  target_link_libraries(runtime_call PRIVATE heddle::runtime)

  add_executable(device_op device_op.cu)
  set_source_files_properties(device_op.cu PROPERTIES LANGUAGE CXX)
  set_target_properties(device_op PROPERTIES HEDDLE_BUILD_TARGET gfx942)
  target_link_libraries(device_op PRIVATE heddle::runtime)
endif()

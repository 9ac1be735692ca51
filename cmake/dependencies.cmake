# Finds the libraries. The Debian packages of those that are missing are named in the error, and in
# missing_packages.txt for the scripts to install.
set(missing "")
macro(heddle_require name debian_package)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
# Boost.Context and fmt are linked statically, so that a program runs on a machine that lacks them.
set(Boost_USE_STATIC_LIBS ON)
heddle_require(Boost libboost-context-dev CONFIG COMPONENTS context)
heddle_require(fmt libfmt-dev CONFIG)
heddle_require(nlohmann_json nlohmann-json3-dev CONFIG)
heddle_require(CLI11 libcli11-dev CONFIG)
if(HEDDLE_TESTS)
  heddle_require(GTest libgtest-dev CONFIG)
  if(NOT TARGET GTest::gmock)
    list(APPEND missing libgmock-dev)
  endif()
endif()
if(HEDDLE_PYTHON)
  heddle_require(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
elseif(HEDDLE_TESTS)
  heddle_require(Python python3 3.10 COMPONENTS Interpreter)
endif()

if(missing)
  list(JOIN missing "\n" lines)
  file(WRITE ${PROJECT_BINARY_DIR}/missing_packages.txt "${lines}\n")
  message(FATAL_ERROR "heddle needs what Debian calls:\n${lines}")
endif()

# nanobind is a Python package. Without it, there is no module.
if(HEDDLE_PYTHON)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
  if(NOT nanobind_FOUND)
    message(STATUS "heddle: no Python module, as ${Python_EXECUTABLE} lacks nanobind")
  endif()
endif()

add_library(heddle_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cpp)
# Read now, since a parent project does not see the targets that are imported here.
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(heddle_fmt SYSTEM PUBLIC "$<BUILD_INTERFACE:${fmt_headers}>")
target_compile_options(heddle_fmt PRIVATE -O0)

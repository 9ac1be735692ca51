# A project of its own, for clang, which scripts/fuzz builds. Only the parsers and the checks behind
# them are instrumented; the rest comes from the libraries in HEDDLE_BUILD_DIR.
cmake_minimum_required(VERSION 3.25)
project(heddle_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

add_compile_options(-O1 -gline-tables-only
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(HEDDLE_BUILD_TARGET=sm_90a _GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(root ${PROJECT_SOURCE_DIR}/../..)
include_directories(${root}/include ${root}/device ${root}/host ${root}/host/include ${root}/profiler)
set(patterns
  host/conv/geometry host/einsum/einsum host/einsum/expression host/planner/format_check
  host/planner/problem_check host/types/tensor profiler/command_line profiler/*request
  profiler/replay/* profiler/suite_file profiler/text_lines profiler/values)
list(TRANSFORM patterns REPLACE ".+" "${root}/\\0.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(parsers OBJECT ${sources} mutator.cpp)

foreach(parser einsum replay suite)
  add_executable(${parser} ${parser}_fuzz.cpp)
  target_link_libraries(${parser} PRIVATE parsers ${HEDDLE_BUILD_DIR}/profiler/libheddle_profiler.a
    ${HEDDLE_BUILD_DIR}/host/libheddle_runtime.a ${HEDDLE_BUILD_DIR}/libheddle_fmt.a Boost::context)
endforeach()

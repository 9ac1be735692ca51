# Both libraries are linked statically, so that a program runs on a machine that lacks them.
find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(fmt CONFIG REQUIRED)

add_library(heddle_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cpp)
target_include_directories(heddle_fmt SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(heddle_fmt PRIVATE -O0)

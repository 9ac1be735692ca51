# find_package(heddle) gives heddle::headers and heddle::runtime. With COMPONENTS headers, it gives
# the first alone and needs no other package.
include(CMakeFindDependencyMacro)

foreach(heddle_component IN LISTS heddle_FIND_COMPONENTS)
  if(heddle_FIND_REQUIRED_${heddle_component} AND NOT heddle_component MATCHES "^(headers|runtime)$")
    set(heddle_FOUND FALSE)
    set(heddle_NOT_FOUND_MESSAGE "its components are headers and runtime, not ${heddle_component}")
    return()
  endif()
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/headers.cmake)
if(NOT heddle_FIND_COMPONENTS OR "runtime" IN_LIST heddle_FIND_COMPONENTS)
  find_dependency(Threads)
  find_dependency(Boost CONFIG COMPONENTS context)
  include(${CMAKE_CURRENT_LIST_DIR}/runtime.cmake)
endif()

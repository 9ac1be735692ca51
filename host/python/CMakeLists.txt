# The package build/python/heddle: the files of heddle/, and the extension _core beside them.
set(package ${PROJECT_BINARY_DIR}/python/heddle)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(heddle_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(heddle_python PRIVATE heddle::runtime)
# The runtime's symbols stay private, so they cannot meet another extension's fmt or Boost.
target_link_options(heddle_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(heddle_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/heddle
  heddle/*.py heddle/*.pyi heddle/py.typed)
foreach(file IN LISTS files)
  configure_file(heddle/${file} ${package}/${file} COPYONLY)
endforeach()

# Each example checks its own result, and runs as a test.
add_compile_options(-O1)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  if(source MATCHES "\\.cu$")
    heddle_add_device_program(example_${stem} ${source} heddle::runtime)
  else()
    add_executable(example_${stem} ${source})
    target_link_libraries(example_${stem} PRIVATE heddle::runtime)
    heddle_add_test(example_${stem} example_${stem})
  endif()
endforeach()

# cmake -DOBJECT=<file> -P compile_for_gpu.cmake -- <compiler> <arguments>...
# Runs the compiler, and fails also where ptxas reports, as mere information, that it serialised wgmma.
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  list(APPEND command "${CMAKE_ARGV${index}}")
endforeach()

execute_process(COMMAND ${command} RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(log)
  message(NOTICE "${log}")
endif()
if(NOT status EQUAL 0 OR log MATCHES "\\(C75")
  file(REMOVE ${OBJECT})
  message(FATAL_ERROR "Could not build ${OBJECT}")
endif()

# What cmake --install and CPack's archive hold. Nothing in it names the prefix, so it may move.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)

install(DIRECTORY include/ device/ host/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(TARGETS heddle-profiler)

# The headers are exported apart, for those who lack the runtime's dependencies.
install(TARGETS heddle_headers EXPORT headers INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS heddle_runtime heddle_fmt EXPORT runtime)
foreach(name headers runtime fmt)
  set_target_properties(heddle_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
foreach(component headers runtime)
  install(EXPORT ${component} NAMESPACE heddle:: DESTINATION ${package_folder})
endforeach()

write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()

# What a wheel holds: the Python package, and the profiler for the environment's PATH.
install(DIRECTORY host/python/heddle DESTINATION . PATTERN __pycache__ EXCLUDE)
install(TARGETS heddle_python DESTINATION heddle)
install(TARGETS heddle-profiler DESTINATION ${SKBUILD_SCRIPTS_DIR})

# Each file skips what it cannot import. tests/requirements-runtimes.txt lists the runtimes.
set(package PYTHONPATH=${PROJECT_BINARY_DIR}/lib/jitalloc/python)
add_python_test(python python-host python/host)
set_tests_properties(python-host PROPERTIES ENVIRONMENT "${package};JITALLOC_BACKEND=host" TIMEOUT 600)

if(JITALLOC_HAS_CUDA)
  set(simulator $<TARGET_FILE_DIR:jitalloc_simulator>)
  add_labelled_test(python python-cuda ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${simulator}
                    LD_PRELOAD=${simulator}/libruntime.so $<TARGET_FILE:jitalloc_cli> run --
                    ${Python_EXECUTABLE} -m pytest -q --tb=short -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cuda)
  set_tests_properties(python-cuda PROPERTIES TIMEOUT 600)
endif()

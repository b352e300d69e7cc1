# The Python package is built for pip, or for the environment that tools/setup makes.
if(NOT SKBUILD)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/python/bin/python CACHE FILEPATH "Has nanobind, NumPy and pytest")
  if(NOT PROJECT_IS_TOP_LEVEL OR JITALLOC_SANITIZE MATCHES thread|fuzzer OR NOT EXISTS ${Python_EXECUTABLE})
    return()
  endif()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
# Under a sanitizer it is only linted, since Python itself is not built for one.
if(JITALLOC_SANITIZE)
  add_subdirectory(adapters/python EXCLUDE_FROM_ALL)
else()
  add_subdirectory(adapters/python)
endif()

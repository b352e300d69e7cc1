# In a folder of its own, so that only a program that asks for it ever loads it.
add_library(jitalloc_simulator SHARED
  controls.cpp
  device_calls.cpp
  entry_points.cpp
  graph_calls.cpp
  machine.cpp
  memory.cpp
  memory_calls.cpp
  stream_calls.cpp
  streams.cpp
  work.cpp
)
set(folder ${PROJECT_BINARY_DIR}/lib/jitalloc/simulator)
set_target_properties(jitalloc_simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
target_link_libraries(jitalloc_simulator PUBLIC jitalloc_headers jitalloc_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
# LeakSanitizer misreads the dynamic thread-local storage of a library that was opened at run time.
target_compile_options(jitalloc_simulator PRIVATE -ftls-model=initial-exec)

file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libcuda.so.1 ${folder}/libnvidia-ml.so.1 SYMBOLIC)
set(installed ${CMAKE_INSTALL_LIBDIR}/jitalloc/simulator)
install(TARGETS jitalloc_simulator LIBRARY DESTINATION ${installed} NAMELINK_SKIP)
install(FILES ${folder}/libnvidia-ml.so.1 DESTINATION ${installed})

if(NOT SKBUILD)
  add_subdirectory(runtime)
endif()

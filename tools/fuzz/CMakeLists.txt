add_library(jitalloc_fuzz_core STATIC
  board.cpp
  crowd.cpp
  faults.cpp
  generate.cpp
  host_stage.cpp
  lockstep.cpp
  operations.cpp
  operations/blocks.cpp
  operations/graphs.cpp
  operations/heap.cpp
  operations/locks.cpp
  operations/objects.cpp
  operations/pool.cpp
  operations/process.cpp
  operations/semaphore.cpp
  operations/sleep.cpp
  operations/staging.cpp
  operations/streams.cpp
  oracle.cpp
  program.cpp
  run.cpp
  watchdog.cpp
  worker.cpp
)
target_link_libraries(jitalloc_fuzz_core PUBLIC jitalloc_grid fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
if(JITALLOC_HAS_CUDA)
  target_sources(jitalloc_fuzz_core PRIVATE cuda_stage.cpp)
  target_link_libraries(jitalloc_fuzz_core PUBLIC jitalloc_rig)
  target_compile_definitions(jitalloc_fuzz_core PUBLIC JITALLOC_HAS_CUDA)
endif()

# It has no path to the simulated driver, since `jitalloc fuzz` chooses the driver.
add_executable(jitalloc-fuzz failing_new.cpp isolate.cpp main.cpp shrink.cpp ../cli/progress.cpp)
target_link_libraries(jitalloc-fuzz PRIVATE jitalloc_fuzz_core nlohmann_json::nlohmann_json)
set_target_properties(jitalloc-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/jitalloc
                                               ENABLE_EXPORTS ON BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
set_source_files_properties(failing_new.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS jitalloc-fuzz DESTINATION ${CMAKE_INSTALL_LIBDIR}/jitalloc)
add_dependencies(jitalloc_cli jitalloc-fuzz)

# Every build compiles the coverage-guided targets, so that they cannot rot. The libfuzzer preset links them.
foreach(name dump program program_text settings trace)
  if(JITALLOC_SANITIZE MATCHES fuzzer)
    add_executable(guided-${name} guided/${name}.cpp)
    target_link_options(guided-${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(guided-${name} PRIVATE jitalloc_fuzz_core jitalloc_inspector)
  else()
    add_library(guided-${name} OBJECT guided/${name}.cpp)
    target_link_libraries(guided-${name} PRIVATE jitalloc_headers)
    target_compile_options(guided-${name} PRIVATE -O0)
  endif()
endforeach()

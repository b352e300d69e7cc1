# Fixed seeds, so that a run finds the same as the last one. Instrumented builds get a tenth of them.
set(scale 10)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  set(scale 1)
endif()

function(add_fuzz_test name seeds)
  math(EXPR seeds "${seeds} * ${scale}")
  add_labelled_test(fuzz fuzz-${name} jitalloc_cli fuzz --seed 1 --programs ${seeds} ${ARGN})
endfunction()

add_fuzz_test(host 40 --device host --without faults)
add_fuzz_test(deterministic 100 --deterministic)
add_fuzz_test(objects 100 --deterministic --features locks,objects,semaphore --limit 6MiB)
add_fuzz_test(heap 50 --deterministic --features heap --device host --threads 6)
if(NOT JITALLOC_HAS_CUDA)
  return()
endif()
add_fuzz_test(simulated 40 --without faults --threads 8)
add_fuzz_test(faults 2 --faults)

file(GLOB found CONFIGURE_DEPENDS found/*.txt)
foreach(program IN LISTS found)
  cmake_path(GET program STEM name)
  add_labelled_test(fuzz found-${name} jitalloc_cli fuzz --replay ${program})
endforeach()

if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  add_library(saboteur MODULE saboteur.cpp)
  target_link_libraries(saboteur PRIVATE jitalloc)
  set_target_properties(saboteur PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_labelled_test(fuzz fuzz-harness Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_harness.py
                    $<TARGET_FILE:jitalloc_cli> $<TARGET_FILE:saboteur>)
endif()

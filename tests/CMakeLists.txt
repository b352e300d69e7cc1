find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC jitalloc Catch2::Catch2 Threads::Threads)
target_compile_definitions(test_main PUBLIC JITALLOC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising a test takes longer than running it.
add_compile_options(-O0)
target_compile_options(test_main PRIVATE -O0)

function(add_labelled_test label name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
endfunction()

add_executable(host-tests
  adapters/c_api_test.cpp
  allocator/block_table_test.cpp
  allocator/dump_test.cpp
  allocator/page_policy_test.cpp
  allocator/plan_test.cpp
  allocator/pool_test.cpp
  allocator/range_set_test.cpp
  allocator/reservation_test.cpp
  allocator/verdict_test.cpp
  buffers/copy_test.cpp
  buffers/loop_test.cpp
  buffers/noncopyable_buffer_test.cpp
  buffers/shape_test.cpp
  config/configuration_test.cpp
  config/units_test.cpp
  locking/hierarchy_test.cpp
  locking/mutex_test.cpp
  locking/semaphore_test.cpp
  tools/trace_test.cpp
)
target_link_libraries(host-tests PRIVATE test_main jitalloc_trace hwy::hwy ZLIB::ZLIB)
foreach(label config buffers locking allocator adapters tools)
  add_labelled_test(${label} ${label} host-tests [${label}])
endforeach()
add_labelled_test(tools cli Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_cli.py
                  $<TARGET_FILE:jitalloc_cli>)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_labelled_test(packaging packaging ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh
                    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging PROPERTIES TIMEOUT 900 COST 1000)  # it builds the library twice
endif()

function(add_python_test label name)
  add_labelled_test(${label} ${name} ${CMAKE_COMMAND} -E env BUILD=${PROJECT_BINARY_DIR}
                    ${Python_EXECUTABLE} -m pytest -q --tb=short -p no:cacheprovider ${ARGN})
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
endfunction()

add_executable(target-program processes/target_program.cpp)
target_link_libraries(target-program PRIVATE jitalloc Threads::Threads)
add_python_test(processes processes processes)
# A child has none of its parent's other threads, so what they held looks leaked.
set_tests_properties(processes PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

add_subdirectory(device_heap)
add_subdirectory(fuzz)
if(TARGET _core AND NOT JITALLOC_SANITIZE)
  add_subdirectory(python)
endif()

if(NOT JITALLOC_HAS_CUDA)
  return()
endif()

add_executable(gpu-tests
  gpu/capture_test.cpp
  gpu/device_test.cpp
  gpu/ordering_test.cpp
  gpu/staging_test.cpp
  objects/access_test.cpp
  objects/spill_test.cpp
  scenarios/bug_classes_test.cpp
  scenarios/capture_test.cpp
  scenarios/diagnosis_test.cpp
  scenarios/fragmentation_test.cpp
  scenarios/neighbours_test.cpp
  scenarios/sleep_test.cpp
  scenarios/streams_test.cpp
  support/gpu_test.cpp
  tools/simulator_test.cpp
)
target_link_libraries(gpu-tests PRIVATE test_main jitalloc_rig)
add_labelled_test(gpu gpu gpu-tests [gpu])
add_labelled_test(objects objects gpu-tests [objects])
add_labelled_test(scenarios scenarios gpu-tests [scenarios])
add_labelled_test(tools simulator gpu-tests [tools])

foreach(program fork exit)
  add_executable(${program}-program scenarios/${program}_program.cpp)
  target_link_libraries(${program}-program PRIVATE jitalloc_rig)
endforeach()
add_labelled_test(scenarios scenario-22-fork fork-program)
set(exits scenario-23-driver-first scenario-23-statics-first scenario-23-other-thread)
foreach(test IN LISTS exits)
  string(REPLACE scenario-23- "" order ${test})
  add_labelled_test(scenarios ${test} ${CMAKE_CURRENT_SOURCE_DIR}/support/repeat.sh 200
                    $<TARGET_FILE:exit-program> ${order})
endforeach()

set_tests_properties(gpu objects scenarios simulator scenario-22-fork ${exits} PROPERTIES ENVIRONMENT
                     "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:jitalloc_simulator>;JITALLOC_BACKEND=cuda")
if(JITALLOC_NVCC)
  add_labelled_test(tools gpu-check ${CMAKE_CURRENT_SOURCE_DIR}/tools/gpu_check.sh ${PROJECT_BINARY_DIR}
                    ${Python_EXECUTABLE})
endif()
# A child has none of its parent's other threads, so what they held looks leaked.
set_property(TEST scenario-22-fork APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

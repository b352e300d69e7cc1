add_executable(gpu-probe probe.cpp)
target_link_libraries(gpu-probe PRIVATE jitalloc_rig)
set_target_properties(gpu-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_custom_target(gpu-check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack.sh ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/gpu-check)
add_dependencies(gpu-check dynamic_graph gpu-bench gpu-probe gpu-tests heap-bench heap-tests-gpu jitalloc_cli jitalloc-bench)

# CUDA's runtime on top of the simulated driver, so that real CUDA PyTorch can run. Preload it.
add_library(jitalloc_simulated_runtime SHARED devices.cpp kernels.cpp memory.cpp streams.cpp)
target_link_libraries(jitalloc_simulated_runtime PRIVATE jitalloc_simulator)
set_target_properties(jitalloc_simulated_runtime PROPERTIES OUTPUT_NAME runtime LIBRARY_OUTPUT_DIRECTORY ${folder})

add_executable(jitalloc-bench ../fuzz/crowd.cpp budget_bench.cpp copy_bench.cpp inspection_bench.cpp locks_bench.cpp main.cpp objects_bench.cpp report.cpp scale_bench.cpp semaphore_bench.cpp)
target_link_libraries(jitalloc-bench PRIVATE jitalloc Boost::thread fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
configure_file(copy_peers.py ${PROJECT_BINARY_DIR}/bench/copy_peers.py COPYONLY)
if(NOT JITALLOC_HAS_CUDA)
  return()
endif()

target_sources(jitalloc-bench PRIVATE contender.cpp pool_bench.cpp)
target_compile_definitions(jitalloc-bench PRIVATE JITALLOC_HAS_CUDA)

# The player and its parts live here, and so do the peers once build_peers.sh has run.
set(folder ${PROJECT_BINARY_DIR}/bench)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${folder})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${folder})
configure_file(${PROJECT_SOURCE_DIR}/examples/traces/train_fixed.csv.gz ${folder}/train_fixed.csv.gz COPYONLY)

add_executable(player player/main.cpp player/occupancy.cpp)
target_link_libraries(player PRIVATE jitalloc_trace jitalloc_rig nlohmann_json::nlohmann_json)

add_executable(gpu-bench gpu_main.cpp oversubscribed_bench.cpp report.cpp staging_bench.cpp)
target_link_libraries(gpu-bench PRIVATE jitalloc_rig)

if(JITALLOC_NVCC)
  add_executable(heap-bench report.cpp)
  add_kernels(heap-bench heap_bench.cu)
  target_link_libraries(heap-bench PRIVATE fmt::fmt)
endif()

add_library(peer_async MODULE peers/async.cpp)
target_link_libraries(peer_async PRIVATE jitalloc_cuda_headers)

add_library(null_calls OBJECT null_gpu/driver.cpp null_gpu/memory.cpp)
if(CUDAToolkit_VERSION_MAJOR EQUAL 13)
  target_sources(null_calls PRIVATE null_gpu/runtime.cpp)
endif()
target_link_libraries(null_calls PRIVATE jitalloc_headers jitalloc_cuda_headers ${CMAKE_DL_LIBS})
target_compile_options(null_calls PRIVATE -ftls-model=initial-exec -fno-semantic-interposition)

# It goes under the runtime's name for the peers to link, and under the driver's to be preloaded.
foreach(library null_gpu null_driver)
  add_library(${library} SHARED)
  target_link_libraries(${library} PRIVATE null_calls)
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic-functions)
endforeach()
target_link_options(null_gpu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/null_gpu/versions.map)
set_target_properties(null_gpu PROPERTIES OUTPUT_NAME cudart SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${folder}/null)
set_target_properties(null_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder}/null/driver)
file(MAKE_DIRECTORY ${folder}/null/driver)
foreach(name libcuda.so.1 libnvidia-ml.so.1)
  file(CREATE_LINK libcudart.so.13 ${folder}/null/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK libcuda.so.1 ${folder}/null/driver/libnvidia-ml.so.1 SYMBOLIC)
add_dependencies(jitalloc-bench player peer_async null_gpu null_driver)

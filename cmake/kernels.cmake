# The library has no kernels of its own, so nvcc is needed only for tests, examples and benchmarks.
if(JITALLOC_HAS_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND CMAKE_BUILD_TYPE STREQUAL Release)
  set(JITALLOC_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -ccbin ${CMAKE_CXX_COMPILER} -I${include_root})
endif()

# Programs carry code for the oldest GPU, which the driver compiles for any later one. The register
# test compiles for each.
foreach(generation 75 80 86 89 90)
  list(APPEND every_gpu -gencode=arch=compute_${generation},code=sm_${generation})
endforeach()

function(add_kernels target source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
                     COMMAND ${JITALLOC_NVCC} -arch=sm_75 -gencode=arch=compute_90,code=sm_90 -Xcompiler=-fPIC
                             -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object})
  target_sources(${target} PRIVATE ${object})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE jitalloc CUDA::cudart_static)
endfunction()

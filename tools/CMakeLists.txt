# For code that includes our headers without linking the library.
add_library(jitalloc_headers INTERFACE)
target_include_directories(jitalloc_headers INTERFACE ${include_root})

add_subdirectory(trace)
add_subdirectory(cli)
if(JITALLOC_HAS_CUDA)
  add_subdirectory(simulator)
  add_subdirectory(rig)
endif()
add_subdirectory(bench)
if(JITALLOC_HAS_CUDA AND JITALLOC_TESTS)
  add_subdirectory(gpu_check)
endif()

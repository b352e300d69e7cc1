target_sources(jitalloc PRIVATE
  discovery.cpp
  driver_library.cpp
  driver_state.cpp
  host_device.cpp
)
if(JITALLOC_HAS_CUDA)
  target_sources(jitalloc PRIVATE cuda_device.cpp cuda_driver.cpp cuda_graph.cpp cuda_pages.cpp nvml.cpp)
  target_link_libraries(jitalloc PRIVATE $<BUILD_INTERFACE:jitalloc_cuda_headers>)
else()
  target_sources(jitalloc PRIVATE cuda_absent.cpp)
endif()

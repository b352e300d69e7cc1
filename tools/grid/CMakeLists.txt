add_library(jitalloc_grid STATIC cpu_grid.cpp)
target_link_libraries(jitalloc_grid PUBLIC jitalloc Threads::Threads)

add_library(jitalloc_replay STATIC fit.cpp portrait.cpp replayer.cpp spool.cpp)
target_link_libraries(jitalloc_replay PUBLIC jitalloc_trace)

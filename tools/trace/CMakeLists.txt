add_library(jitalloc_trace STATIC cells.cpp line_reader.cpp live_blocks.cpp log_rows.cpp pickle.cpp snapshot.cpp trace.cpp)
target_link_libraries(jitalloc_trace PUBLIC jitalloc fmt::fmt PRIVATE ZLIB::ZLIB)

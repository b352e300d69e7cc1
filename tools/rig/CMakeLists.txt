# The simulated driver supplies the symbols to link against. Any libcuda.so.1 can supply them at run time.
add_library(jitalloc_rig STATIC rig.cpp)
target_link_libraries(jitalloc_rig PUBLIC jitalloc jitalloc_simulator fmt::fmt)

target_sources(jitalloc PRIVATE
  allocation.cpp
  c_api.cpp
  last_error.cpp
)

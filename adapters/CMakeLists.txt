target_sources(jitalloc PRIVATE
  c_api.cpp
  c_objects.cpp
  c_sleep.cpp
  c_staging.cpp
  last_error.cpp
  memory_resource.cpp
)

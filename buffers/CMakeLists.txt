target_sources(jitalloc PRIVATE
  copy/kernels.cpp
  copy/plan.cpp
  executor.cpp
  noncopyable_buffer.cpp
  overlap.cpp
  partition.cpp
  shape.cpp
  strided_copy.cpp
  view.cpp
  worker_pool.cpp
)
# Highway compiles this file once for each instruction set, by including it in itself.
set_source_files_properties(copy/kernels.cpp TARGET_DIRECTORY jitalloc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

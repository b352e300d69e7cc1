target_sources(jitalloc PRIVATE
  mutex.cpp
  semaphore.cpp
  signal.cpp
)

target_sources(jitalloc PRIVATE
  mutex.cpp
  scheduler.cpp
  semaphore.cpp
  signal.cpp
  waits.cpp
)

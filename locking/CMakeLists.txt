target_sources(jitalloc PRIVATE
  futex.cpp
  hierarchy.cpp
  hierarchy/contest.cpp
  hierarchy/global_lock.cpp
  hierarchy/lockable.cpp
  mutex.cpp
  scheduler.cpp
  semaphore.cpp
  signal.cpp
  waits.cpp
)

// Where parallel work runs.
#pragma once

#include <cstddef>
#include <functional>

namespace jitalloc {

struct Executor {
  // Up to 8, and no more than the cores that this process may use.
  static std::size_t default_threads();

  std::size_t threads = default_threads();  // the calling one included
  // Runs a job on another thread, some time. The default is jitalloc's own pool of workers.
  std::function<void(std::function<void()>)> submit;
};

// Calls `task(0)` to `task(count - 1)`, on the calling thread and whichever others start in time,
// so it cannot deadlock on a busy executor. The first exception comes back here, once no task is
// running; tasks that have not begun by then are skipped.
void run_tasks(const Executor& executor, std::size_t count,
               const std::function<void(std::size_t)>& task);

}  // namespace jitalloc

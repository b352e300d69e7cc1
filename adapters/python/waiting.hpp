// Lets a call that may block for long answer Ctrl-C.
#pragma once

#include <future>
#include <thread>

#include "jitalloc/adapters/python/bindings.hpp"

namespace jitalloc::python {

// Another thread does the work, which so keeps its place in any queue. After Ctrl-C it is asked to
// stop, and is left to finish alone, so it must own all that it uses.
template <class Work>
auto interruptibly(Work work) {
  std::packaged_task<std::invoke_result_t<Work, std::stop_token>(std::stop_token)> task(
      std::move(work));
  auto result = task.get_future();
  const std::stop_source stop;
  std::thread(std::move(task), stop.get_token()).detach();
  const auto is_done = [&] {
    const nb::gil_scoped_release released;
    return result.wait_for(kSignalLook) == std::future_status::ready;
  };
  while (!is_done()) {
    if (PyErr_CheckSignals() == 0) continue;
    stop.request_stop();
    throw nb::python_error();
  }
  return result.get();
}

}  // namespace jitalloc::python

// The process's own worker threads. They start on demand, and a forked child starts its own.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace jitalloc {

// The pool grows to `workers` threads. The job must not throw.
void submit_to_workers(std::function<void()> job, std::size_t workers);

// Waking a thread takes longer than copying a megabyte, so a short wait is spent awake.
template <class Condition>
bool spin_until(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace jitalloc

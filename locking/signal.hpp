// The condition variable that goes with Mutex.
#pragma once

#include <boost/thread/condition_variable.hpp>

#include <mutex>

#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

class Signal {
 public:
  // Reports name the wait by `awaited`, a string literal.
  explicit Signal(const char* awaited) : awaited_(awaited) {}

  // May return early for no reason, so callers check their condition in a loop.
  void wait_until(std::unique_lock<Mutex>& lock, Deadline deadline);
  void notify() noexcept;

 private:
  boost::condition_variable_any condition_;
  const char* awaited_;
};

}  // namespace jitalloc

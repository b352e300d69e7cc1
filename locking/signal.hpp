// The condition variable that goes with Mutex.
#pragma once

#include <boost/thread/condition_variable.hpp>

#include <chrono>
#include <mutex>

#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

class Signal {
 public:
  // May return early for no reason, so callers check their condition in a loop.
  void wait_until(std::unique_lock<Mutex>& lock, std::chrono::steady_clock::time_point deadline);
  void notify() noexcept;

 private:
  boost::condition_variable_any condition_;
};

}  // namespace jitalloc

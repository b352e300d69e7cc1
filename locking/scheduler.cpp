#include "jitalloc/locking/scheduler.hpp"

#include <thread>

namespace jitalloc {

Scheduler* scheduler = nullptr;

Deadline time_now() noexcept { return scheduler != nullptr ? scheduler->now() : Clock::now(); }

void pause_for(Clock::duration duration) {
  if (scheduler != nullptr) return scheduler->wait(nullptr, time_now() + duration);
  std::this_thread::sleep_for(duration);
}

}  // namespace jitalloc

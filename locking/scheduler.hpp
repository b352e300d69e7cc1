// The library's time and its waits, and the hook that lets a test take charge of both.
#pragma once

#include <atomic>
#include <chrono>

namespace jitalloc {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

// Runs threads one at a time in an order of its choosing, so that the fuzzer can repeat a race.
class Scheduler {
 public:
  virtual void may_switch() noexcept = 0;
  // Returns once the channel is woken, or the deadline has come.
  virtual void wait(const void* channel, Deadline deadline) noexcept = 0;
  virtual void wake(const void* channel) noexcept = 0;
  virtual Deadline now() noexcept = 0;

 protected:
  ~Scheduler() = default;
};

// Null outside the fuzzer. It changes only while no thread is in the library.
extern Scheduler* scheduler;

// Marks a point where the order of threads matters.
inline void interleave() noexcept {
  if (scheduler != nullptr) [[unlikely]]
    scheduler->may_switch();
}

Deadline time_now() noexcept;
void pause_for(Clock::duration duration);

}  // namespace jitalloc

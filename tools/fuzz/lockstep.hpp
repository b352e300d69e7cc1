// Runs threads one at a time, and switches between them as a seed says. Time is simulated, so
// a run repeats exactly, and a deadlock is seen at once.
#pragma once

#include <semaphore.h>

#include <functional>
#include <random>
#include <vector>

#include "jitalloc/locking/scheduler.hpp"

namespace jitalloc::fuzz {

class Lockstep final : public Scheduler {
 public:
  // Calls `work(thread)` on that many threads, with this in charge of the library.
  static void run(std::size_t threads, std::uint64_t seed,
                  const std::function<void(std::size_t)>& work);
  // Lets a new thread take the place of the calling one, until `work` and that thread have ended.
  static void run_in_new_thread(const std::function<void()>& work);

  void may_switch() noexcept override;
  void wait(const void* channel, Deadline deadline) noexcept override;
  void wake(const void* channel) noexcept override;
  Deadline now() noexcept override { return now_; }

 private:
  struct Seat {
    sem_t turn;
    const void* channel = nullptr;
    Deadline wakes_at{};
    bool left = false;
  };

  Lockstep(std::size_t threads, std::uint64_t seed);
  ~Lockstep();

  // Null once every thread has left.
  Seat* choose() noexcept;
  void hand_over() noexcept;

  static thread_local Seat* own_seat;
  std::vector<Seat> seats_;
  std::mt19937_64 random_;
  std::uint64_t switch_odds_;
  Deadline now_ = Deadline() + std::chrono::hours(1);
};

}  // namespace jitalloc::fuzz

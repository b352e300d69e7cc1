// Wakes threads that wait for a condition. Ringing it costs one load while nobody does.
#pragma once

#include <algorithm>
#include <limits>

#include "jitalloc/locking/futex.hpp"

namespace jitalloc {

class Doorbell {
 public:
  void ring() noexcept {
    if (sleepers_.load(std::memory_order_relaxed) == 0) [[likely]]
      return;
    ++rings_;
    wake_sleepers(rings_, std::numeric_limits<int>::max());
  }

  // Returns whether the condition came to hold in time. It must not throw.
  template <class Condition>
  bool wait_until(Deadline deadline, Condition holds) noexcept {
    using namespace std::chrono_literals;
    ++sleepers_;
    bool met = false;
    // Only the first sleep can have been missed, so the later ones may be long.
    for (Clock::duration longest = 200us;;
         longest = std::min<Clock::duration>(8 * longest, 100ms)) {
      const std::uint32_t seen = rings_;
      met = holds();
      if (met || time_now() >= deadline) break;
      sleep_on(rings_, seen, deadline, longest);
    }
    --sleepers_;
    return met;
  }

 private:
  std::atomic<std::uint32_t> rings_{0};
  std::atomic<std::uint32_t> sleepers_{0};
};

}  // namespace jitalloc

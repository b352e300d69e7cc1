// The exact peak of live bytes, with no counter that every thread writes.
//
// The peak is shared out among the lanes as allowances. While each lane stays within its own,
// the total cannot pass the peak. A lane that exceeds its allowance stops all of them, and the
// peak is either raised or shared out anew.
#pragma once

#include "jitalloc/allocator/lanes/history.hpp"

namespace jitalloc {

class LivePeak {
 public:
  explicit LivePeak(History& history) : history_(history) {}

  // Called, with no lane locked, before the allocation that exceeded the allowance returns.
  [[gnu::noinline]] void share_out(const LaneSet& lanes, Lane& needy) noexcept;
  // The same, for a caller that does not know whether the allowance was exceeded.
  void account_for(const LaneSet& lanes, Lane& lane) noexcept;
  void reset(const AllLanesLock& lanes) noexcept;

  // For a lane that has just taken the other's ranges, and will likely use them. Both are locked.
  static void pass_on_allowance(Lane& from, Lane& to) noexcept {
    const std::size_t unused = less_or_zero(from.allowance, from.live_bytes);
    from.allowance -= unused;
    to.allowance += unused;
  }

  [[nodiscard]] std::size_t bytes() const noexcept {
    return bytes_.load(std::memory_order_relaxed);
  }
  // For policy, which must not change because a job resets its statistics at every step.
  [[nodiscard]] std::size_t highest_ever() const noexcept {
    return std::max(bytes(), before_reset_.load(std::memory_order_relaxed));
  }

 private:
  History& history_;
  std::atomic<std::size_t> bytes_{0};
  std::atomic<std::size_t> before_reset_{0};
};

std::size_t live_bytes(const AllLanesLock& lanes) noexcept;

}  // namespace jitalloc

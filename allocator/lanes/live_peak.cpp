#include "jitalloc/allocator/lanes/live_peak.hpp"

namespace jitalloc {

std::size_t live_bytes(const AllLanesLock& lanes) noexcept {
  std::size_t total = 0;
  for (const Lane& lane : lanes) total += lane.live_bytes;
  return total;
}

void LivePeak::share_out(const LaneSet& lanes, Lane& needy) noexcept {
  const AllLanesLock all(lanes);
  const std::size_t live = live_bytes(all);
  bytes_.store(std::max(bytes(), live), std::memory_order_relaxed);
  history_.note_peak(all, live);
  std::size_t unused = bytes() - live;
  for (Lane& lane : all) {
    // Another thread's lane keeps half, or the two threads would stop each other in turn.
    const std::size_t half = less_or_zero(lane.allowance, lane.live_bytes) / 2;
    const std::size_t kept = lane.worked_by_another_thread() ? std::min(half, unused) : 0;
    lane.allowance = lane.live_bytes + kept;
    unused -= kept;
  }
  needy.allowance += unused;
}

void LivePeak::account_for(const LaneSet& lanes, Lane& lane) noexcept {
  std::unique_lock lock(lane.mutex);
  if (lane.live_bytes <= lane.allowance) return;
  lock.unlock();
  share_out(lanes, lane);
}

void LivePeak::reset(const AllLanesLock& lanes) noexcept {
  for (Lane& lane : lanes) lane.allowance = lane.live_bytes;
  before_reset_.store(highest_ever(), std::memory_order_relaxed);
  bytes_.store(live_bytes(lanes), std::memory_order_relaxed);
}

}  // namespace jitalloc

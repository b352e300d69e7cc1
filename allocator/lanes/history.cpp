#include "jitalloc/allocator/lanes/history.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {

History::History(const std::atomic<std::size_t>& physical_bytes) : physical_bytes_(physical_bytes) {
  milestones_.reserve(kMostMilestones);
  milestones_.push_back({.time = time_now()});
}

void History::note_time(const AllLanesLock& lanes, Deadline now) noexcept {
  // Epochs lengthen with the pool's age, so their numbers last for centuries.
  const auto length = (now - milestones_.front().time) / 8192;
  if (now - milestones_.back().time > length) advance(lanes, now);
}

void History::note_peak(const AllLanesLock& lanes, std::size_t live_bytes) noexcept {
  if (live_bytes <= next_peak_) return;
  next_peak_ = live_bytes + live_bytes / 256;
  advance(lanes, time_now());
}

void History::advance(const AllLanesLock& lanes, Deadline now) noexcept {
  if (epoch() == (1 << kEpochBits) - 1) return;
  if (milestones_.size() == kMostMilestones) thin_out();
  Milestone next{.epoch = epoch() + 1,
                 .time = std::max(now, milestones_.back().time),
                 .physical_bytes = physical_bytes_.load(std::memory_order_relaxed)};
  for (const Lane& lane : lanes) {
    next.live_bytes += lane.live_bytes;
    next.allocated_bytes += lane.allocated_bytes;
  }
  milestones_.push_back(next);
  epoch_.store(next.epoch, std::memory_order_relaxed);
}

// A milestone that stays stands for those after it that go, so it takes on their highest figures.
void History::thin_out() noexcept {
  auto kept = milestones_.begin();
  for (auto next = kept + 1; next != milestones_.end(); ++next) {
    if (next->epoch - kept->epoch > (epoch() - next->epoch) / 64) {
      *++kept = *next;
    } else {
      kept->live_bytes = std::max(kept->live_bytes, next->live_bytes);
      kept->physical_bytes = std::max(kept->physical_bytes, next->physical_bytes);
    }
  }
  milestones_.erase(kept + 1, milestones_.end());
}

void History::validate() const {
  ensure(milestones_.front().epoch == 0 && milestones_.back().epoch == epoch(),
         "a history runs from the first epoch to the present one");
  ensure(milestones_.size() <= kMostMilestones, "a history is bounded");
  ensure(std::ranges::is_sorted(milestones_, {}, &Milestone::time) &&
             std::ranges::is_sorted(milestones_, {}, &Milestone::allocated_bytes),
         "a history is in order");
}

}  // namespace jitalloc

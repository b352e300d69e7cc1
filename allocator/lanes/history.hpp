// How a pool's use has changed. Its life is cut into numbered epochs, so that a block can carry
// its age in a few bits and a hit need not read a clock.
//
// An epoch ends with time, and with each rise of the peak. The second keeps the steps of a leak
// apart however fast they come.
#pragma once

#include "jitalloc/allocator/lanes/lane_set.hpp"

namespace jitalloc {

// The state in which an epoch began.
struct Milestone {
  Epoch epoch = 0;
  Deadline time;
  std::size_t live_bytes = 0;
  std::size_t physical_bytes = 0;
  std::uint64_t allocated_bytes = 0;  // since the pool began
};

// Written with every lane locked, so that any one lane's lock is enough to read it.
class History {
 public:
  explicit History(const std::atomic<std::size_t>& physical_bytes);

  // This one needs no lock.
  [[nodiscard]] Epoch epoch() const noexcept { return epoch_.load(std::memory_order_relaxed); }

  void note_time(const AllLanesLock& lanes, Deadline now) noexcept;
  void note_peak(const AllLanesLock& lanes, std::size_t live_bytes) noexcept;

  // Older ones are thinned out, to about one for each 1/64 of their age.
  [[nodiscard]] const std::vector<Milestone>& milestones() const { return milestones_; }
  void validate() const;

 private:
  static constexpr std::size_t kMostMilestones = 1024;

  void advance(const AllLanesLock& lanes, Deadline now) noexcept;
  void thin_out() noexcept;

  std::atomic<Epoch> epoch_{0};
  const std::atomic<std::size_t>& physical_bytes_;
  std::size_t next_peak_ = 0;
  std::vector<Milestone> milestones_;
};

}  // namespace jitalloc

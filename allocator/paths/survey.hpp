// A copy of a pool's records at one moment, to be studied with no lock held.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

struct LaneSurvey {
  std::optional<Stream> stream;
  std::vector<Block> blocks;
};

struct Survey {
  std::string device_name;
  std::size_t capacity = 0;
  Statistics statistics;
  std::vector<LaneSurvey> lanes;
  std::vector<Range> pages;        // in address order
  std::vector<Milestone> history;  // ends with the present
  std::vector<Semaphore::Waiting> waiters;
  std::vector<std::shared_ptr<const HeapNote>> heaps;
  // Locks that stayed held until the deadline. What they guard is missing.
  std::vector<const Mutex*> stuck_locks;
};

// Never calls the driver, so what has finished is as of the pool's last look. It keeps no hit
// waiting while it waits itself.
Survey take_survey(PoolState& pool, Deadline deadline);

}  // namespace jitalloc

// Counts where a pool's bytes are.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// Adds up the parts of a pool that it is shown, and never calls the driver.
class Census {
 public:
  explicit Census(PoolState& pool) : pool_(pool) {}

  // Under the books lock, and before any lane.
  void count_books();
  // Under the lane's lock.
  void count(const Lane& lane);

  // Under the pages lock, once everything has been counted.
  Statistics finish();
  // With no lock, for when some part could not be counted. Whatever is not known to be live or
  // held then counts as awaiting.
  Statistics finish_in_part();

 private:
  void count_free(ArenaId arena, Range range, bool finished);
  void add_totals();

  PoolState& pool_;
  Statistics result_;
  std::map<ArenaId, ArenaUsage> arenas_;
  std::vector<Range> free_;  // in the default arena, as is the next
  std::vector<Range> finished_;
};

// These stop every lane. The caller holds no lock.

// Asks the driver what has finished. Takes time in proportion to the free ranges.
Statistics take_census(PoolState& pool);
// The largest first. Takes time in proportion to the live blocks.
std::vector<TagUsage> count_tags(PoolState& pool);

}  // namespace jitalloc

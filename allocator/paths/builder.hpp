// Makes a long free range out of a lane's idle pages and new ones. The caller holds the pages
// lock and no lane's; the lane is unlocked while the driver works, so its hits go on.
#pragma once

#include "jitalloc/allocator/pages/plan.hpp"
#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// The whole pages in a locked lane's free ranges, from the highest address down.
std::vector<IdlePage> idle_pages(const PoolState& pool, const Lane& lane);

// For a locked lane: passes when the page's addresses are no longer in use.
Fence last_users(Lane& lane, const IdlePage& page);

struct Order {
  std::size_t bytes = 0;
  Zone zone = kLargeZone;
  bool whole_pages = false;  // the range must begin and end where pages do
};

struct Built {
  // In no lane: the caller must put it in one.
  std::optional<StampedRange> range;
  // What the driver or a shared budget refused, although it had seemed to have room.
  std::optional<std::size_t> refused_bytes;
};

Built build(PoolState& pool, Lane& lane, const Order& order, const Terms& terms);

}  // namespace jitalloc

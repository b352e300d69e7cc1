// An allocation on its way through the slow paths.
#pragma once

#include "jitalloc/allocator/lanes/lane.hpp"

namespace jitalloc {

struct Request {
  // Serves it from a zone of the lane, which is locked. 0 if no range there is long enough.
  Address take_from(Lane& lane, Zone zone) const {
    if (!only_reserves) return lane.allocate(bytes, zone, origin);
    return lane.free[zone].next(0, padded(bytes)).value_or(StampedRange{}).start;
  }
  Address take_from(Lane& lane) const { return take_from(lane, lane.zone_for(bytes)); }

  std::size_t bytes = 0;
  Stream stream = nullptr;
  StreamId id = 0;
  ThreadScope scope;
  Origin origin;
  bool only_reserves = false;  // the range is to be left free in its arena
};

}  // namespace jitalloc

// What a dump says of a store.
#pragma once

#include "jitalloc/allocator/analysis/holders.hpp"
#include "jitalloc/allocator/object_statistics.hpp"
#include "jitalloc/locking/hierarchy.hpp"

namespace jitalloc {

struct Inventory {
  ObjectStatistics statistics;
  KnownShapes shapes;
  std::vector<LockUse> locks;
};

}  // namespace jitalloc

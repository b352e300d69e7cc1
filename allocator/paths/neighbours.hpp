// A pool's dealings with the other members of its shared budget. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// In whole pages. Both are 0 if nothing that the neighbours do could help.
struct Need {
  std::size_t growth = 0;     // beyond the pool's own idle pages
  std::size_t shortfall = 0;  // the part of that which the neighbours would have to give up
};

Need need_of(const PoolState& pool, std::size_t requested_bytes, const Statistics& statistics);

// Asks for their caches, and then for spills. Returns whether another look is worthwhile.
bool ask_neighbours(PoolState& pool, Need need, Deadline deadline);

// The other side of that.
void give_to_neighbours(PoolState& pool, Plea plea);

}  // namespace jitalloc

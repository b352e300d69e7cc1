// A pool's dealings with the other members of its shared budget. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// In whole pages, what the neighbours would have to give up. 0 if nothing that they do could help.
std::size_t shortfall_among_neighbours(const PoolState& pool, std::size_t requested_bytes,
                                       const Statistics& statistics);

// Asks for their caches, and then for spills. Returns whether another look is worthwhile.
bool ask_neighbours(PoolState& pool, std::size_t requested_bytes, const Statistics& statistics,
                    Deadline deadline);

// The other side of that.
void give_to_neighbours(PoolState& pool, Plea plea);

}  // namespace jitalloc

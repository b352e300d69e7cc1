// Arenas whose pages never move, and in which each stream reuses only its own frees, in or out of
// a capture. No event is needed for that. These are the rules of PyTorch's private pools.
#pragma once

#include "jitalloc/allocator/blocks.hpp"
#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// These two need the books lock, and no lane's.
Lane& fixed_lane(PoolState& pool, ArenaId arena, Stream stream, StreamId id);
// Once no capture is announced, starts the wait of ranges that a capture's other streams used.
void fence_fixed_arenas(PoolState& pool);

// The caller holds no lock in these. Pool describes them.
ArenaLayout layout_of(PoolState& pool, std::optional<ArenaId> arena);
// Null if no fixed arena has that range free. Otherwise, the lane that now has the block.
Lane* take_exactly(PoolState& pool, Address address, std::size_t bytes, Origin origin);

}  // namespace jitalloc

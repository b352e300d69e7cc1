// Chores that keep a pool's books short and its memory within reach.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// These two need the pages lock.

// Dissolves arenas that nobody holds, delivers withheld ranges and finishes moves.
void tidy(PoolState& pool);

// Fencing every stream would break a capture that is under way, and not all can be seen.
// So it is routine only for callers who chose `any_stream()`.
enum class Urgency { routine, last_resort };
// Starts the wait for frees that named no stream. Returns whether there were any.
bool fence_unnamed(PoolState& pool, Urgency urgency);

// The rest are called with no lock.

// Keeps a program that makes streams without end from making lanes without end.
void sweep_lanes_if_many(PoolState& pool);
// One tick of the service thread.
void maintain(PoolState& pool, Deadline now);
// Blocks until the queued work that keeps ranges or pages from anyone has finished.
void wait_for_queued_work(PoolState& pool);
// Returns once no free's work is still queued, even if it named no stream.
void settle(PoolState& pool);

}  // namespace jitalloc

// Moves free ranges from one lane to another. The caller holds no lane's lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"
#include "jitalloc/allocator/paths/request.hpp"

namespace jitalloc {

// The first step of a miss, which needs no pool-wide lock. Takes finished ranges from lanes that
// no other thread works in, until the request is served. 0 if it is not, or the lane lost its key.
Address take_from_neighbours(PoolState& pool, Lane& lane, LaneKey key, const Request& request);

// The rest need the pages lock.

enum class Donors { unattended, all };

// Takes every finished range in the lane's arena.
void gather_finished(PoolState& pool, Lane& lane, Donors donors);
// Takes one more lane's ranges, behind a wait on this lane's stream. False when none has any.
bool gather_behind_wait(PoolState& pool, Lane& lane, Stream stream,
                        std::optional<LaneKind> from = {});
// Takes what this capture freed earlier in dependency order, and what earlier captures left.
void gather_in_capture(PoolState& pool, Lane& lane, Stream stream);

}  // namespace jitalloc

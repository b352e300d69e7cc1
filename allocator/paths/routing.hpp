// Finds the lane for a stream. The caller holds the books lock, and no lane's.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// For an allocation by a thread in the scope of `arena`. `id` is what the device said of the
// stream.
Lane& route(PoolState& pool, ArenaId arena, Stream stream, StreamId id);

// Opens an arena for the capture when it is first seen, unless `scope` is a graph arena.
Lane& capture_lane(PoolState& pool, ArenaId scope, Stream stream, const CapturePoint& point);

// These three take the books lock themselves. Pool describes them.
void promise_stream(PoolState& pool, Stream stream);
void announce_capture(PoolState& pool);
void end_capture(PoolState& pool);

}  // namespace jitalloc

// Words the error for a request that does not fit. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/out_of_memory.hpp"
#include "jitalloc/allocator/paths/pool_state.hpp"
#include "jitalloc/allocator/paths/request.hpp"

namespace jitalloc {

// Explained, unless the request's caller will try again.
OutOfMemory refusal_of(PoolState& pool, const Request& request, Refusal why, Statistics statistics);

// Adds the cause and the top holders, and has the witness save a dump. Takes time in proportion
// to the live blocks.
OutOfMemory explain(PoolState& pool, const OutOfMemory& refusal);

}  // namespace jitalloc

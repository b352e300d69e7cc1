// Checks each of a pool's structures, and that they agree. Throws Corruption.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

void audit(PoolState& pool);

}  // namespace jitalloc

// Counts where a pool's bytes are, with every lane stopped. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// Takes time in proportion to the free ranges.
Statistics take_census(PoolState& pool);
// The largest first. Takes time in proportion to the live blocks.
std::vector<TagUsage> count_tags(PoolState& pool);

}  // namespace jitalloc

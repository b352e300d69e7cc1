// Puts pages back under a tag's sleeping blocks, and those back in their lanes.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

class Stager;

// The caller holds no lock. Pool describes it.
void wake_up(PoolState& pool, TagId tag, Stager* stager);

// The caller holds the sleep lock, and no other, in these.

// Each of its blocks has its pages. Hands the blocks and the free ranges back, and erases the nap.
void end_nap(PoolState& pool, Nap& nap);
// Ends the naps whose blocks have all been freed.
void end_empty_naps(PoolState& pool);
// Sleep and wake wait for the device, which would break one. Throws InvalidArgument.
void require_no_capture(PoolState& pool);

}  // namespace jitalloc

// Finds a live block in whichever lane has it, or says what is wrong with the pointer.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

struct LiveBlock {
  // With the home lane locked. Throws if another thread has freed the block meanwhile.
  [[nodiscard]] Block* find_again() const;

  Lane* home;
  Block record;
};

// The caller holds the books lock, and no lane's. `action` words the InvalidArgument.
LiveBlock find_live_block(PoolState& pool, Address address, const char* action);
// Under the same locks. Its free then takes the slow path.
DeclaredUses& uses_of(PoolState& pool, const LiveBlock& block);

}  // namespace jitalloc

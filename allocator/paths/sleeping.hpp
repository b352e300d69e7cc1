// Takes a tag's blocks out of their lanes, and their pages from under them.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"
#include "jitalloc/allocator/pool.hpp"

namespace jitalloc {

// The caller holds no lock. Pool describes it.
std::size_t put_to_sleep(PoolState& pool, TagId tag, Contents contents, Stager* stager);

// Under the books lock. Null unless a sleeping block begins there.
const SleepingBlock* find_sleeping(const PoolState& pool, Address address);
void free_sleeping(PoolState& pool, const SleepingBlock& block, Stream stream);

// Moves sleeping blocks' contents to or from the host, and waits for that.
void copy_contents(PoolState& pool, const Nap& nap, Stager* stager, bool saves);

}  // namespace jitalloc

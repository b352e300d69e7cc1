// The frees that a lane cannot take alone: on another stream than the block's own, after a
// declared use, inside a capture, or mistaken. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// All throw InvalidArgument, and change nothing, unless the address begins a live block.
// `bytes` is 0 or the block's size. Returns the length of the free range that it joined.
[[gnu::noinline]] std::size_t free_slow(PoolState& pool, Address address, std::size_t bytes,
                                        Stream stream);
void free_unused(PoolState& pool, Address address);
void declare_use(PoolState& pool, Address address, Stream stream);

}  // namespace jitalloc

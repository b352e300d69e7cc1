// Lets other processes map a live block's pages. Those cannot move while the block lives, so no
// arena is needed. The caller holds no lock. Pool describes both.
#pragma once

#include "jitalloc/allocator/blocks.hpp"
#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

SharedBlock share(PoolState& pool, Address address);
ExportedPage export_page(PoolState& pool, const SharedBlock& block, std::size_t offset);

}  // namespace jitalloc

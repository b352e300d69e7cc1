// Gives idle pages back to the driver.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"

namespace jitalloc {

// These need the pages lock, and wait for nothing.

// What to do with an idle page that queued work may still touch.
enum class Pending { keep, release_later };

// Gives up idle pages until they come to `bytes`, and returns how much that was.
std::size_t release_idle(PoolState& pool, std::size_t bytes, Pending pending);
// Gives up pages that nothing has used since the last call that was due.
void decay(PoolState& pool, Deadline now);
// Gives up what the pool holds beyond its limit, or of the room for others.
void repay(PoolState& pool, Deadline now);
// Has the free that makes it worthwhile repay at once, since cuBLAS may be the very next call.
void note_room_taken(PoolState& pool) noexcept;

// No lock is held in these two. Pool describes the first, and that free calls the second.
std::size_t trim(PoolState& pool, std::size_t bytes);
[[gnu::noinline]] void repay_after_free(PoolState& pool) noexcept;

}  // namespace jitalloc

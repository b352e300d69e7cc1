// What the pools of one process share: the service thread, and their conduct at fork and exit.
#pragma once

#include <atomic>
#include <memory>

#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

struct PoolState;

// How many forks lie between this process and the one that loaded the library.
extern std::atomic<unsigned> forks_so_far;

// After `discharge` returns, the service thread no longer touches the pool.
void enlist(PoolState& pool);
void discharge(PoolState& pool) noexcept;
// Keeps a pool that must not be torn down, in sight of leak checkers.
void abandon(std::unique_ptr<PoolState> pool) noexcept;

// Starts the thread unless it runs already. A forked child starts its own when it needs one.
void start_service() noexcept;

// Held while the process's own pools are set up, so that a fork never sees half of one.
Mutex& runtime_mutex();

}  // namespace jitalloc

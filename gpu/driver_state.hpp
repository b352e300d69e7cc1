// Whether this process may still call the GPU driver.
#pragma once

#include <atomic>

namespace jitalloc {

enum class DriverState { unused, open, forked, exiting };

extern std::atomic<DriverState> driver_state;

inline bool driver_is_closed() noexcept {
  return driver_state.load(std::memory_order_relaxed) > DriverState::open;
}

inline bool driver_was_inherited() noexcept { return driver_state.load() == DriverState::forked; }

// Both throw Unavailable, with the reason, once the driver is closed.
void require_driver();
void mark_driver_used();

// A child may start the driver afresh, but cannot use one that its parent started.
void close_driver_after_fork() noexcept;
void close_driver_for_exit() noexcept;

}  // namespace jitalloc

#include "jitalloc/gpu/driver_state.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {

std::atomic<DriverState> driver_state{DriverState::unused};

void require_driver() {
  const DriverState state = driver_state.load();
  if (state == DriverState::forked) {
    throw Unavailable(
        "GPU memory cannot be used in a child forked after CUDA started; start the child with "
        "spawn or exec, or use host memory (device -1)");
  }
  if (state == DriverState::exiting) {
    throw Unavailable("GPU memory cannot be used once the process has begun to exit");
  }
}

void mark_driver_used() {
  DriverState unused = DriverState::unused;
  driver_state.compare_exchange_strong(unused, DriverState::open);
  require_driver();
}

void close_driver_after_fork() noexcept {
  DriverState open = DriverState::open;
  driver_state.compare_exchange_strong(open, DriverState::forked);
}

void close_driver_for_exit() noexcept {
  if (!driver_was_inherited()) driver_state.store(DriverState::exiting);
}

}  // namespace jitalloc

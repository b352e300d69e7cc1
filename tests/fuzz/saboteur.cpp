// Preloaded under the harness, this breaks two of the library's calls, to show that it notices.
#include <mutex>

#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

void Pool::declare_use(void* /*pointer*/, Stream /*stream*/) {}

// Two threads that call this can deadlock.
void Pool::promise_stream(Stream stream) {
  static constinit Mutex left("left");
  static constinit Mutex right("right");
  const bool backwards = handle_of(stream) % 32 == 0;
  const std::lock_guard first(backwards ? right : left);
  if (scheduler == nullptr) pause_for(std::chrono::milliseconds(300));
  const std::lock_guard second(backwards ? left : right);
}

}  // namespace jitalloc

#include "jitalloc/allocator/staging/throttle.hpp"

#include <mutex>
#include <utility>

namespace jitalloc {

void Throttle::admit(std::size_t bytes, Stream stream, StreamId id) {
  constexpr std::size_t kMostStreams = 256;
  Fence awaited;
  {
    const std::lock_guard lock(mutex_);
    // Ids rise, so the lowest is the likeliest to be dead.
    if (windows_.size() == kMostStreams && !windows_.contains(id)) windows_.erase(windows_.begin());
    Window& window = windows_[id];
    if (window.bytes + bytes > window_bytes_) {
      const auto end_of_window = std::make_shared<Event>(device_, stream);
      end_of_window->record(stream);
      awaited = std::exchange(window, {0, end_of_window}).before;
    }
    window.bytes += bytes;
  }
  if (awaited) awaited->wait_on_host();
}

}  // namespace jitalloc

// Keeps the host from running far ahead of a stream's uploads, which would pin memory without end.
#pragma once

#include <map>

#include "jitalloc/gpu/event.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

class Throttle {
 public:
  Throttle(Device& device, std::size_t window_bytes)
      : device_(device), window_bytes_(window_bytes) {}

  // Counts bytes that are about to be queued. Waits until at most two windows are in flight.
  void admit(std::size_t bytes, Stream stream, StreamId id);

 private:
  struct Window {
    std::size_t bytes = 0;
    Fence before;  // passes when all before this window has arrived
  };

  Device& device_;
  std::size_t window_bytes_;
  Mutex mutex_{"staging"};
  std::map<StreamId, Window> windows_;
};

}  // namespace jitalloc

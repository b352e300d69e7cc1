// A point in a stream's work. It stays usable after the stream is destroyed.
#pragma once

#include <atomic>
#include <memory>

#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

class Event {
 public:
  Event(Device& device, Stream for_stream)
      : device_(device), handle_(device.create_event(for_stream)) {}
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    if (device_.reachable()) device_.destroy_event(handle_);
  }

  void record(Stream stream) {
    passed_.store(false, std::memory_order_relaxed);
    device_.record(handle_, stream);
  }

  [[nodiscard]] bool has_passed() const {
    if (passed_.load(std::memory_order_acquire)) return true;
    if (!device_.has_passed(handle_)) return false;
    passed_.store(true, std::memory_order_release);
    return true;
  }

  void wait_on_stream(Stream stream) const {
    if (!has_passed()) device_.wait_on_stream(handle_, stream);
  }

  void wait_on_host() const {
    if (!has_passed()) device_.wait_on_host(handle_);
  }

 private:
  Device& device_;
  EventHandle handle_;
  mutable std::atomic<bool> passed_{false};
};

// For the work that is queued so far. `any_stream()` stands for all.
inline void wait_for_stream(Device& device, Stream stream) {
  Event so_far(device, stream);
  so_far.record(stream);
  so_far.wait_on_host();
}

// What is queued on `later` from now on follows what is queued on `earlier` so far.
inline void order_after(Device& device, Stream later, Stream earlier) {
  Event so_far(device, earlier);
  so_far.record(earlier);
  so_far.wait_on_stream(later);
}

// An event that will not be recorded again, so any thread may keep it. Null has always passed.
using Fence = std::shared_ptr<const Event>;

inline bool has_passed(const Fence& fence) { return !fence || fence->has_passed(); }

}  // namespace jitalloc

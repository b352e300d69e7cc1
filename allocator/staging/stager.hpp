// Moves any host view to or from a device, in chunks of pinned memory. One chunk is packed or
// unpacked while another is in flight. Any thread may call.
#pragma once

#include <memory>

#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/buffers/executor.hpp"
#include "jitalloc/buffers/view.hpp"

namespace jitalloc {

class Throttle;

// On the device the elements are dense, with the last dimension varying fastest. A mistake throws
// InvalidArgument before any byte moves. Neither call can be captured into a graph.
class Stager {
 public:
  // The pool holds the device's pinned memory, and must outlive this.
  explicit Stager(Pool& pinned, Executor executor = {});
  ~Stager();

  // Returns once the view has been read. The bytes are there for the stream's later work.
  void upload(std::span<std::byte> on_device, const ConstView& from, Stream stream);
  // Follows the stream's work so far, and returns once the view has been written.
  void download(const View& to, std::span<const std::byte> on_device, Stream stream);

  // A download holds two chunks, and a stream's uploads up to four.
  [[nodiscard]] std::size_t chunk_bytes() const;

 private:
  [[nodiscard]] StreamId identify(Stream stream) const;

  Pool& pinned_;
  Device& device_;
  Executor executor_;
  std::unique_ptr<Throttle> throttle_;
};

}  // namespace jitalloc

// Writes a pool's events to a file. Callers only fill a ring, and a thread of its own formats and
// writes them. When the ring is full, callers wait, so nothing is lost and memory is bounded.
#pragma once

#include <atomic>
#include <memory>

#include "jitalloc/allocator/recording/log_file.hpp"
#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

class Recorder {
 public:
  Recorder(const std::filesystem::path& path, int device);
  ~Recorder();

  // A free is noted before its range can be reused, and an allocation before it is returned.
  [[gnu::noinline]] void note(Action action, Address address, std::size_t bytes,
                              Stream stream) noexcept;
  // Returns once all that was noted is in the file.
  void flush() noexcept;
  // A child's events would be mixed with its parent's, so it records none.
  void stop_after_fork() noexcept;

 private:
  struct Ring;
  std::shared_ptr<Ring> ring_;  // shared with the writer
};

}  // namespace jitalloc

// Makes the library's driver calls and host allocations fail. The harness's own never do.
#pragma once

#include <atomic>
#include <string_view>

#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

// Marks the calling thread as inside the library.
class LibraryCall {
 public:
  LibraryCall() noexcept;
  LibraryCall(const LibraryCall&) = delete;
  LibraryCall& operator=(const LibraryCall&) = delete;
  ~LibraryCall();

  // Whether a fault has struck since this thread's last call began.
  static bool was_struck() noexcept;

 private:
  bool outer_;
};

// At most one exists at a time.
class Faults {
 public:
  explicit Faults(const Setup& setup);
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;
  ~Faults();

  // The checks after a program must not be disturbed.
  void disarm() { setup_ = {}; }

  // For operator new.
  static bool fails_allocation() noexcept;

  std::atomic<std::uint64_t> calls{0};
  std::atomic<std::uint64_t> allocations{0};
  std::atomic<bool> poisoned{false};
  // The driver refused to take an object back, which nothing can make up for.
  std::atomic<bool> leak_is_excused{false};

 private:
  int on_call(std::string_view call);
  void strike();

  Setup setup_;
};

}  // namespace jitalloc::fuzz

// What an access does when the device is full even after spilling: it waits for other threads'
// accesses to end, unless those threads are waiting too.
#pragma once

#include "jitalloc/allocator/objects/store_state.hpp"
#include "jitalloc/allocator/out_of_memory.hpp"

namespace jitalloc {

class Shortage {
 public:
  // `home` is null on the host, where there is nothing to wait for.
  Shortage(StoreState& store, Home* home, Deadline deadline)
      : store_(store), home_(home), deadline_(deadline) {}
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  // False if `allocate` ran out of memory and is worth calling again; it has paused by then.
  // Otherwise that is thrown, as OutOfMemory, Retry or TimedOut.
  bool attempt(const std::function<void()>& allocate);

 private:
  // Called while handling the refusal. Returns if there is reason to wait.
  void consider(const OutOfMemory& refusal, bool another_ran);
  void stop_waiting() noexcept;

  StoreState& store_;
  Home* home_;
  Deadline deadline_;
  bool waits_ = false;
  bool starves_ = false;
  int hopeless_looks_ = 0;
};

// A thread that was told to retry lets the others have the memory that it gave up.
[[gnu::noinline]] void give_way_if_told(StoreState& store, Deadline deadline);

}  // namespace jitalloc

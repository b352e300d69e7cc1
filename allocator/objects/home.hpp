// A store's presence on one device: the objects that it holds there, and the means to move them.
#pragma once

#include <random>

#include "jitalloc/allocator/objects/tracked_object.hpp"
#include "jitalloc/allocator/relief.hpp"
#include "jitalloc/allocator/staging/stager.hpp"

namespace jitalloc {

// Lock order: spilling, roster, then an object's mutex.
struct Home final : Relief {
  Home(StoreState& owner, Pool& memory, Pool& pinned);
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;
  ~Home();

  bool relieve(std::size_t requested_bytes, const Statistics& statistics) noexcept override;

  // The roster is locked in these two. `admit` cannot fail after `make_room`.
  void make_room() {
    if (residents.size() == residents.capacity()) residents.reserve(2 * residents.size() + 1);
  }
  void admit(TrackedObject& object) noexcept;
  void dismiss(TrackedObject& object) noexcept;

  struct Occupancy {
    std::size_t idle_bytes = 0;
    std::size_t busy_bytes = 0;  // in accesses, but not pinned for good
  };
  Occupancy occupancy();

  StoreState& store;
  Pool& pool;
  Device& device;
  Stager stager;
  // A spill runs inside someone else's allocation, so it has its own pinned memory and stream.
  Arena staging;
  Stream stream;

  Mutex spilling{"spilling"};
  std::minstd_rand random;
  Mutex roster{"residents"};
  std::vector<TrackedObject*> residents;  // without the externals
  std::size_t resident_bytes = 0;
};

}  // namespace jitalloc

// All that a store has.
#pragma once

#include <map>
#include <set>

#include "jitalloc/allocator/object_store.hpp"
#include "jitalloc/allocator/objects/home.hpp"
#include "jitalloc/allocator/process.hpp"
#include "jitalloc/locking/hierarchy/contest.hpp"
#include "jitalloc/locking/stable_table.hpp"

namespace jitalloc {

struct StoreState {
  explicit StoreState(ObjectStore::Pools source)
      : pools(std::move(source)), host(pools(kHostMemory)) {}

  // A forked child has none of the threads that may have held its locks.
  [[nodiscard]] bool is_usable() const noexcept {
    return forks_at_birth == forks_so_far.load(std::memory_order_relaxed);
  }

  // Null for the host.
  Home* home_of(int device) {
    if (device == kHostMemory) return nullptr;
    Home* const known = static_cast<unsigned>(device) < homes.size()
                            ? homes[static_cast<unsigned>(device)].load(std::memory_order_acquire)
                            : nullptr;
    return known != nullptr ? known : &home_slow(device);
  }

  // The caller checks, under its mutex, that it is still that object.
  [[nodiscard]] TrackedObject& slot_of(ObjectId id) const {
    TrackedObject* const object = objects.find(index_of(id));
    if (object == nullptr) [[unlikely]]
      refuse_stale(id);
    return *object;
  }

  template <class Visit>
  void for_each_slot(Visit visit) const {
    for (std::uint32_t index = 0; TrackedObject* const object = objects.find(index); ++index)
      visit(*object);
  }

  const ObjectStore::Pools pools;
  Pool& host;
  const unsigned forks_at_birth = forks_so_far;
  LockHierarchy locks;
  std::array<std::atomic<Home*>, kMostDevices> homes{};
  std::atomic<unsigned> starving{0};  // threads that hold accesses and wait for memory

  Mutex growth{"object store"};
  std::list<std::function<void()>> due_callbacks;
  std::uint32_t most_indices = 0;
  std::vector<std::unique_ptr<Home>> owned_homes;
  StableTable<TrackedObject> objects;  // after the homes, since its events need their devices

  std::map<const std::byte*, const std::byte*> externals;  // start to end, under the externals lock

  // One thread at a time finds memory for its operands, so that two cannot each get half.
  Mutex placing{"placing"};
  unsigned looks_while_stuck = 0;
  std::set<ThreadId> told_to_retry;

  alignas(kCacheLine) std::atomic<std::uint32_t> clock{
      0};  // counts accesses, losing a few to races
  alignas(kCacheLine) std::atomic<std::uint64_t> uploaded_bytes{0};
  std::atomic<std::uint64_t> downloaded_bytes{0};
  std::atomic<std::uint64_t> spills{0};

 private:
  [[gnu::noinline]] Home& home_slow(int device);
};

// Locks an object's mutex. Throws unless it is still the one that the handle names.
class LiveObjectLock {
 public:
  LiveObjectLock(TrackedObject& object, ObjectId id) : lock_(object.mutex) {
    if (object.id != id || object.is_destroyed || id == ObjectId{}) [[unlikely]]
      refuse_stale(id);
  }

 private:
  std::unique_lock<Mutex> lock_;
};

}  // namespace jitalloc

// Gives objects memory, moves their data, and takes their memory away. The caller is among the
// object's users, and holds none of the store's mutexes. A failure loses no data.
#pragma once

#include "jitalloc/allocator/objects/store_state.hpp"

namespace jitalloc {

// Where an operation runs. `home` is null on the host.
struct Venue {
  Home* home = nullptr;
  Stream stream = nullptr;
  StreamId id = 0;
};

// The new copy is wholly stale. Returns false, and does nothing, if it is on another device.
bool give_memory(TrackedObject& object, const Venue& venue);

// These two need the object's write lock, or its last user.
void refresh(TrackedObject& object, const Venue& venue);
// Saves the device copy and frees it, unless the object is pinned for good or has more than
// `users`. Returns its size.
std::size_t evict(TrackedObject& object, unsigned users);
inline constexpr unsigned kUnlessPinned = ~0U;

// Waits for no lock, and counts itself as a user. 0 if the object is busy or gone.
std::size_t try_to_spill(TrackedObject& object, ObjectId id, const Home& home);

// Ends one use. The last one of an object that was destroyed frees it, and unlocks the mutex.
void leave(TrackedObject& object, std::unique_lock<Mutex>& lock) noexcept;

}  // namespace jitalloc

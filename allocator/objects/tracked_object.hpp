// One object's copies, and which bytes of each are out of date.
#pragma once

#include <algorithm>
#include <functional>
#include <list>

#include "jitalloc/allocator/object_statistics.hpp"
#include "jitalloc/allocator/objects/rhythm.hpp"
#include "jitalloc/allocator/objects/stream_uses.hpp"
#include "jitalloc/allocator/tags.hpp"
#include "jitalloc/locking/hierarchy.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

struct Home;
struct StoreState;

// A run of an object's bytes.
struct Stretch {
  [[nodiscard]] bool empty() const { return first == end; }
  [[nodiscard]] std::size_t size() const { return end - first; }
  [[nodiscard]] bool covers(Stretch other) const {
    return first <= other.first && other.end <= end;
  }
  void include(Stretch other) {
    if (!other.empty())
      *this = empty() ? other : Stretch{std::min(first, other.first), std::max(end, other.end)};
  }

  std::size_t first = 0;
  std::size_t end = 0;
};

struct Copy {
  [[nodiscard]] bool is_current() const { return data != nullptr && stale.empty(); }

  std::byte* data = nullptr;
  Stretch stale;  // all of it, while there is no memory
  bool is_external = false;
};

// The mutex guards every field, and is never held while data moves: that takes the object's
// write lock. Both copies are stale only while the object has never been used.
struct alignas(kCacheLine) TrackedObject {
  [[nodiscard]] Stretch whole() const { return {0, shape.end_byte()}; }
  [[nodiscard]] bool is_blank() const { return !host.stale.empty() && !device.stale.empty(); }
  Copy& copy_on(const Home* side) { return side != nullptr ? device : host; }
  Copy& copy_opposite(const Home* side) { return side != nullptr ? host : device; }
  [[nodiscard]] Placement placement() const;

  // Among many objects each line is a miss. This lets them overlap the lock's own.
  void prefetch() const {
    for (std::size_t line = 0; line < 4; ++line)
      __builtin_prefetch(reinterpret_cast<const std::byte*>(this) + line * kCacheLine);
  }

  Mutex mutex{"tracked object"};
  ObjectId id{};  // 0 while the slot is vacant
  bool is_destroyed = false;
  TagId tag = kUntagged;
  unsigned users = 0;  // accesses, pins and a spill, any of which keeps it in place and alive
  unsigned lasting_pins = 0;
  Home* home = nullptr;  // of the device copy
  Copy host;
  Copy device;
  StreamUses uses;
  Rhythm rhythm;
  StoreState* store = nullptr;
  Shape shape;
  std::size_t place_at_home = 0;                // guarded by the home's roster instead
  std::list<std::function<void()>> on_release;  // at most one, in a node that can be handed on
};

}  // namespace jitalloc

// What one stream has in one arena: the blocks it allocated and the ranges that were freed on it.
// It may reuse those ranges at once, so a hit needs this lane's lock and nothing else.
#pragma once

#include <atomic>
#include <mutex>

#include "jitalloc/allocator/lanes/timeline.hpp"
#include "jitalloc/allocator/ranges/activity.hpp"
#include "jitalloc/allocator/ranges/address_space.hpp"
#include "jitalloc/allocator/ranges/block_table.hpp"
#include "jitalloc/allocator/thread_scope.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

enum class LaneKind {
  stream,   // of an ordinary stream, which may since have been destroyed
  settled,  // holds ranges that no work touches, and serves callers that name no stream
  unnamed,  // holds frees that named no usable stream, until every stream is fenced
  capture,  // of one stream within one graph capture
  fixed,    // of one stream in a fixed arena. It records nothing, and gives to no other.
  spare,    // unused. Lanes are recycled and never deleted, so a stale pointer is safe to lock.
};

inline constexpr StreamId kSettledLane = kUnusable + 1;
inline constexpr StreamId kUnnamedLane = kUnusable + 2;
inline constexpr StreamId kFirstInventedId = kUnusable + 3;
inline constexpr ArenaId kNoArena = ~ArenaId{0};

struct LaneKey {
  auto operator<=>(const LaneKey&) const = default;

  ArenaId arena = kNoArena;
  StreamId stream = 0;
};

struct Lane {
  Lane(Device& device, const Geometry& addresses, Lane* older)
      : next(older),
        index(older != nullptr ? older->index + 1 : 0),
        geometry(addresses),
        timeline(device),
        activity(addresses.whole) {}

  // Other arenas are too small to keep two zones, and have only the large one.
  [[nodiscard]] Zone zone_for(std::size_t bytes) const {
    return bytes <= kLargestSmallBlock && key.arena == kDefaultArena ? kSmallZone : kLargeZone;
  }

  // 0 when no range of the zone is long enough.
  Address allocate(std::size_t bytes, Zone zone, Origin origin) {
    note_use();
    blocks.make_room();
    const Address address = free[zone].take_lowest(padded(bytes));
    if (address != 0) [[likely]]
      admit(address, bytes, origin);
    return address;
  }

  // The table has room.
  void admit(Address address, std::size_t bytes, Origin origin) noexcept {
    blocks.insert(Block::at(address, bytes, origin));
    live_bytes += bytes;
    allocated_bytes += bytes;
    ++allocations;
  }

  void forget(Block* block) noexcept {
    live_bytes -= block->bytes;
    blocks.erase(block);
  }

  // The stamp for a range that is freed on this lane's stream now.
  Stamp mark(Stream own) { return lazy ? timeline.mark_later() : timeline.mark(own); }

  // For a range that a block has just left. Returns the length it merged into.
  std::size_t put_freed(Range range, Stamp stamp) {
    activity.note(range);
    return put({range, stamp});
  }

  std::size_t put(StampedRange range) { return set_of(range).insert(range, range.stamp); }
  StampedRange remove(Range range) { return set_of(range).remove(range); }
  RangeSet& set_of(Range range) { return free[geometry.zone_of(range.start)]; }

  [[nodiscard]] bool has_ranges() const {
    return !free[kSmallZone].empty() || !free[kLargeZone].empty();
  }

  void note_use() noexcept {
    idle_ticks = 0;
    if (worker.load(std::memory_order_relaxed) != this_thread()) [[unlikely]] {
      worker.store(this_thread(), std::memory_order_relaxed);
    }
  }

  [[nodiscard]] bool worked_by_another_thread() const noexcept {
    const ThreadId thread = worker.load(std::memory_order_relaxed);
    return thread != kNoThread && thread != this_thread();
  }

  // Makes the record that a promised stream's frees put off.
  void catch_up() {
    if (timeline.owes_record() && promised) timeline.mark_unless_capturing(*promised);
  }

  // Brings the timeline up to date.
  void poll() {
    catch_up();
    timeline.poll();
  }

  // Passes when all the work that has been recorded here has finished.
  Fence newest_fence() {
    poll();
    return timeline.owes_record() ? nullptr : timeline.fence(timeline.newest());
  }

  void validate();

  static constexpr std::uintptr_t kNoHandle = kAnyStreamHandle - 1;

  // Any thread reads these without the lock. They seldom change, so they have their own line.
  Lane* const next;
  const std::size_t index;
  std::atomic<ArenaId> arena_hint{kNoArena};
  std::atomic<ThreadId> worker{kNoThread};
  // A promised stream's handle while no capture is announced. `key` is then fixed for good.
  std::atomic<std::uintptr_t> trusted_handle{kNoHandle};

  alignas(kCacheLine) Mutex mutex{"lane"};
  // These two change only under the pool's books lock as well.
  LaneKey key;
  LaneKind kind = LaneKind::spare;

  bool lazy = false;
  unsigned idle_ticks = 0;
  std::size_t live_bytes = 0;
  std::size_t allowance = 0;  // see LivePeak
  // These two run on when the lane is recycled.
  std::uint64_t allocated_bytes = 0;
  std::uint64_t allocations = 0;
  const Geometry geometry;
  BlockTable blocks;
  std::array<RangeSet, kZones.size()> free;
  Timeline timeline;
  std::optional<Stream> promised;
  std::optional<Stream>
      stream;  // only to be shown, since it may be dead. Under the books lock too.
  std::optional<std::size_t> region;  // where it grows; guarded by the pages lock instead
  CapturePoint last_free;             // in a capture lane
  Activity activity;
};

// Locks two lanes, which may be the same one, in the order that all holders of several use.
class LanePairLock {
 public:
  LanePairLock(Lane& one, Lane& other)
      : first_(one.index > other.index ? one.mutex : other.mutex),
        second_(one.index > other.index ? other.mutex : one.mutex, std::defer_lock) {
    if (&one != &other) second_.lock();
  }

 private:
  std::lock_guard<Mutex> first_;
  std::unique_lock<Mutex> second_;
};

}  // namespace jitalloc

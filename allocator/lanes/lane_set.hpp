// A pool's lanes. Finding one in the cache and walking them need no lock; the rest needs the
// pool's books lock.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "jitalloc/allocator/lanes/lane.hpp"

namespace jitalloc {

// Tells streams apart by handle. The per-thread stream has one handle for every thread.
inline std::uintptr_t token_of(Stream stream) noexcept {
  return handle_of(stream) == kPerThreadStreamHandle ? this_thread() : handle_of(stream);
}

class LaneSet {
 public:
  // From the newest lane to the oldest, which is the order for locking several.
  struct Iterator {
    Lane& operator*() const { return *lane; }
    void operator++() { lane = lane->next; }
    bool operator==(const Iterator&) const = default;
    Lane* lane;
  };

  LaneSet(Device& device, const Geometry& geometry);

  [[nodiscard]] Iterator begin() const { return {newest_.load(std::memory_order_acquire)}; }
  [[nodiscard]] static Iterator end() { return {nullptr}; }

  // A guess, since handles and lanes are both reused: check the key under the lane's lock.
  [[nodiscard]] Lane& cached(ArenaId arena, Stream stream) const noexcept {
    return *cache_[slot_of(arena, stream)].load(std::memory_order_acquire);
  }
  void cache(Lane& lane, Stream stream) noexcept {
    cache_[slot_of(lane.key.arena, stream)].store(&lane, std::memory_order_release);
  }
  void uncache(ArenaId arena, Stream stream) noexcept {
    cache_[slot_of(arena, stream)].store(settled_, std::memory_order_release);
  }

  void uncache_all() noexcept;

  // The default arena's, which is always there.
  [[nodiscard]] Lane& settled() const { return *settled_; }
  Lane& settled(ArenaId arena) { return obtain({arena, kSettledLane}, LaneKind::settled); }
  Lane& unnamed(ArenaId arena) { return obtain({arena, kUnnamedLane}, LaneKind::unnamed); }
  Lane& obtain(LaneKey key, LaneKind kind, std::optional<Stream> stream = {});
  [[nodiscard]] Lane* find(LaneKey key) const;
  StreamId invent_id() noexcept { return next_invented_id_++; }

  // If the lane's work has finished, moves all that it has to `heir` and makes it a spare.
  bool retire(Lane& lane, Lane& heir);
  // Hands the lane to the default arena, where no stream uses it again and it will be retired.
  void orphan(Lane& lane) noexcept;

  [[nodiscard]] std::size_t in_use() const noexcept { return by_key_.size(); }

  // Locks every lane, including any that appear meanwhile. Returns the first one to unlock.
  [[nodiscard]] Iterator lock_all() const noexcept;
  static void unlock_all(Iterator first) noexcept;

 private:
  static constexpr int kCacheBits = 12;

  static std::size_t slot_of(ArenaId arena, Stream stream) noexcept {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return ((token_of(stream) + arena) * kGoldenRatio) >> (64 - kCacheBits);
  }

  Lane& spare();

  std::array<std::atomic<Lane*>, std::size_t{1} << kCacheBits> cache_;
  std::atomic<Lane*> newest_{nullptr};
  alignas(kCacheLine) Device& device_;
  Geometry geometry_;
  std::vector<std::unique_ptr<Lane>> owned_;
  std::vector<Lane*> spares_;
  std::map<LaneKey, Lane*> by_key_;
  StreamId next_invented_id_ = kFirstInventedId;
  Lane* settled_;
};

// Stops every lane, for a view of all of them at one moment.
class AllLanesLock {
 public:
  explicit AllLanesLock(const LaneSet& lanes) : first_(lanes.lock_all()) {}
  AllLanesLock(const AllLanesLock&) = delete;
  AllLanesLock& operator=(const AllLanesLock&) = delete;
  ~AllLanesLock() { LaneSet::unlock_all(first_); }

  [[nodiscard]] LaneSet::Iterator begin() const { return first_; }
  [[nodiscard]] static LaneSet::Iterator end() { return LaneSet::end(); }

 private:
  LaneSet::Iterator first_;
};

}  // namespace jitalloc

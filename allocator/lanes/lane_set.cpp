#include "jitalloc/allocator/lanes/lane_set.hpp"

#include <utility>

namespace jitalloc {
namespace {

void assign(Lane& lane, LaneKey key, LaneKind kind) noexcept {
  lane.key = key;
  lane.kind = kind;
  lane.arena_hint.store(key.arena, std::memory_order_relaxed);
  lane.worker.store(kNoThread, std::memory_order_relaxed);
  lane.idle_ticks = 0;
}

}  // namespace

LaneSet::LaneSet(Device& device, const Geometry& geometry)
    : device_(device), geometry_(geometry), settled_(&settled(kDefaultArena)) {
  uncache_all();
}

void LaneSet::uncache_all() noexcept {
  for (auto& slot : cache_) slot.store(settled_, std::memory_order_relaxed);
}

Lane& LaneSet::spare() {
  if (spares_.empty()) {
    // Room for every lane, so that retiring one cannot fail.
    if (spares_.capacity() <= owned_.size()) spares_.reserve(2 * owned_.size() + 1);
    Lane& lane = *owned_.emplace_back(std::make_unique<Lane>(device_, geometry_, newest_.load()));
    spares_.push_back(&lane);
    newest_.store(&lane, std::memory_order_release);
  }
  return *spares_.back();
}

Lane* LaneSet::find(LaneKey key) const {
  const auto known = by_key_.find(key);
  return known == by_key_.end() ? nullptr : known->second;
}

Lane& LaneSet::obtain(LaneKey key, LaneKind kind, std::optional<Stream> stream) {
  if (Lane* const known = find(key)) return *known;
  Lane& lane = spare();
  by_key_.emplace(key, &lane);
  spares_.pop_back();
  const std::lock_guard lock(lane.mutex);
  assign(lane, key, kind);
  lane.stream = stream;
  lane.lazy = kind == LaneKind::unnamed || kind == LaneKind::fixed;
  return lane;
}

bool LaneSet::retire(Lane& lane, Lane& heir) {
  const LanePairLock lock(lane, heir);
  lane.poll();
  if (!lane.timeline.idle()) return false;
  heir.blocks.absorb(lane.blocks);
  heir.live_bytes += std::exchange(lane.live_bytes, 0);
  heir.allowance += std::exchange(lane.allowance, 0);
  heir.activity.absorb(lane.activity);
  for (const Zone zone : kZones) heir.free[zone].absorb(lane.free[zone], lane.timeline.newest());

  by_key_.erase(lane.key);
  assign(lane, {}, LaneKind::spare);
  lane.timeline = Timeline(device_);  // its next stream may belong to another context
  lane.lazy = false;
  lane.last_free = {};
  lane.region.reset();
  spares_.push_back(&lane);
  return true;
}

void LaneSet::orphan(Lane& lane) noexcept {
  const std::lock_guard lock(lane.mutex);
  auto entry = by_key_.extract(lane.key);
  entry.key() = {kDefaultArena, invent_id()};
  assign(lane, entry.key(), lane.lazy ? LaneKind::unnamed : LaneKind::stream);
  by_key_.insert(std::move(entry));
}

LaneSet::Iterator LaneSet::lock_all() const noexcept {
  for (;;) {
    const Iterator first = begin();
    for (Iterator lane = first; lane != end(); ++lane) (*lane).mutex.lock();
    if (first == begin()) return first;
    unlock_all(first);
  }
}

void LaneSet::unlock_all(Iterator first) noexcept {
  for (Iterator lane = first; lane != end(); ++lane) (*lane).mutex.unlock();
}

}  // namespace jitalloc

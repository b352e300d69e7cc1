#include "jitalloc/allocator/paths/fixed_arenas.hpp"

namespace jitalloc {

Lane& fixed_lane(PoolState& pool, ArenaId arena, Stream stream, StreamId id) {
  ArenaRecord& record = *pool.arenas.find(arena);
  if (id == kCapturing) {
    const std::uint64_t capture = pool.device->capture_point(stream).capture;
    if (capture != record.newest_capture) pool.device->tie_to_graph(stream, record.lease.lock());
    record.newest_capture = capture;
  }
  const auto own_id =
      record.lanes.try_emplace(token_of(stream), pool.lanes.invent_id()).first->second;
  return pool.lanes.obtain({arena, own_id}, LaneKind::fixed, stream);
}

void fence_fixed_arenas(PoolState& pool) {
  if (pool.announced_captures != 0) return;
  for (const auto& [id, arena] : pool.arenas.all()) {
    if (arena.kind != ArenaKind::fixed || !pool.withheld.for_graphs().contains(id) ||
        pool.device->sees_a_capture())
      continue;
    const auto all_work = std::make_shared<Event>(*pool.device, any_stream());
    all_work->record(any_stream());
    pool.withheld.release_graph(id, pool.arenas, all_work);
  }
}

ArenaLayout layout_of(PoolState& pool, std::optional<ArenaId> arena) {
  ArenaLayout layout;
  for (const Lane& lane : AllLanesLock(pool.lanes)) {
    if (arena && lane.key.arena != arena) continue;
    lane.blocks.for_each([&](const Block& block) {
      layout.live.push_back({block.address(), block.bytes, lane.stream, lane.key.arena});
    });
    for (const RangeSet& ranges : lane.free) {
      ranges.for_each(1, [&](const Range& range) {
        layout.free.push_back({range.start, range.bytes, lane.stream, lane.key.arena});
      });
    }
  }
  std::ranges::sort(layout.live, {}, &BlockInfo::address);
  std::ranges::sort(layout.free, {}, &BlockInfo::address);
  return layout;
}

Lane* take_exactly(PoolState& pool, Address address, std::size_t bytes, Origin origin) {
  if (address % kAlignment != 0 || bytes > kLargestSize) return nullptr;
  const Range wanted{address, padded(bytes)};
  RangeNode::fill_reserve();
  for (Lane& lane : pool.lanes) {
    const std::lock_guard lock(lane.mutex);
    const auto range =
        lane.kind == LaneKind::fixed ? lane.set_of(wanted).containing(address) : std::nullopt;
    if (!range || range->end() < wanted.end()) continue;
    lane.blocks.make_room();
    lane.remove(wanted);
    lane.admit(address, bytes, origin);
    return &lane;
  }
  return nullptr;
}

}  // namespace jitalloc

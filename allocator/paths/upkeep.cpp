#include "jitalloc/allocator/paths/upkeep.hpp"

#include "jitalloc/allocator/paths/builder.hpp"
#include "jitalloc/allocator/paths/gather.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"
#include "jitalloc/allocator/paths/waking.hpp"

namespace jitalloc {
namespace {

constexpr unsigned kTicksToRetire = 10;

void dissolve(PoolState& pool, ArenaId arena) {
  pool.withheld.release_graph(arena, pool.arenas);
  for (Lane& lane : pool.lanes) {
    if (lane.key.arena == arena) pool.lanes.orphan(lane);
  }
  pool.arenas.erase(arena);
}

// So that to make a tag sleepable costs nobody else any memory.
void return_idle_pages(PoolState& pool, Lane& own) {
  gather_finished(pool, own, Donors::all);
  Lane& common = pool.lanes.settled();
  const LanePairLock lock(own, common);
  for (const IdlePage& page : idle_pages(pool, own)) {
    RangeNode::fill_reserve();
    common.put_freed(own.remove(page), kSettled);
  }
}

// Returns whether the lane is due to retire.
bool age(Lane& lane, unsigned ticks) {
  const std::lock_guard lock(lane.mutex);
  if (lane.idle_ticks != 0) {
    lane.worker.store(kNoThread, std::memory_order_relaxed);
    lane.blocks.shrink_if_sparse();
  }
  // A dump cannot ask the driver, so it relies on this look.
  if (lane.has_ranges()) lane.poll();
  // Retiring a lane loses sight of its blocks' stream, so that waits until lanes are many.
  const bool is_sweep = ticks == kTicksToRetire;
  const bool unused = lane.idle_ticks >= kTicksToRetire && (is_sweep || lane.blocks.size() == 0);
  lane.idle_ticks = std::min(lane.idle_ticks + ticks, kTicksToRetire);
  return unused && !lane.promised &&
         (lane.kind == LaneKind::stream || lane.kind == LaneKind::unnamed);
}

void age_lanes(PoolState& pool, unsigned ticks) {
  const std::lock_guard books(pool.books_mutex);
  for (Lane& lane : pool.lanes) {
    if (age(lane, ticks)) pool.lanes.retire(lane, pool.lanes.settled(lane.key.arena));
  }
  pool.sweep_at = 2 * pool.lanes.in_use();
}

std::vector<Fence> list_queued_work(PoolState& pool) {
  std::vector<Fence> fences;
  const std::lock_guard pages(pool.pages_mutex);
  pool.pages.list_fences(fences);
  const std::lock_guard books(pool.books_mutex);
  for (const WithheldRange& entry : pool.withheld.for_streams()) {
    fences.insert(fences.end(), entry.fences.begin(), entry.fences.end());
  }
  for (Lane& lane : pool.lanes) {
    const std::lock_guard lock(lane.mutex);
    if (Fence fence = lane.newest_fence()) fences.push_back(std::move(fence));
  }
  return fences;
}

}  // namespace

void tidy(PoolState& pool) {
  RangeNode::fill_reserve();
  pool.pages.drain();
  const std::lock_guard books(pool.books_mutex);
  for (const ArenaId arena : pool.arenas.ended()) dissolve(pool, arena);
  pool.withheld.deliver(pool.lanes, pool.arenas);
  const auto& arenas = pool.arenas.all();
  for (auto arena = arenas.lower_bound(kFirstSleepableArena); arena != arenas.end(); ++arena)
    return_idle_pages(pool, pool.lanes.settled(arena->first));
}

bool fence_unnamed(PoolState& pool, Urgency urgency) {
  const std::lock_guard books(pool.books_mutex);
  const bool routine_is_safe = pool.any_stream_used && !pool.arenas.capture_may_be_open();
  if (pool.announced_captures != 0 || (urgency == Urgency::routine && !routine_is_safe))
    return false;
  bool fenced = false;
  for (Lane& lane : pool.lanes) {
    if (lane.kind != LaneKind::unnamed) continue;
    const std::lock_guard lock(lane.mutex);
    if (!lane.timeline.owes_record() || pool.device->sees_a_capture()) continue;
    lane.timeline.mark(any_stream());
    fenced = true;
  }
  return fenced;
}

void sweep_lanes_if_many(PoolState& pool) {
  constexpr std::size_t kFewLanes = 64;
  {
    const std::lock_guard books(pool.books_mutex);
    if (pool.lanes.in_use() < std::max(pool.sweep_at, kFewLanes)) return;
  }
  if (const std::unique_lock pages(pool.pages_mutex, std::try_to_lock); pages) {
    tidy(pool);
    age_lanes(pool, kTicksToRetire);
  }
}

void maintain(PoolState& pool, Deadline now) {
  pool.history.note_time(AllLanesLock(pool.lanes), now);
  if (const std::unique_lock sleep(pool.sleep_mutex, std::try_to_lock); sleep) end_empty_naps(pool);
  const std::unique_lock pages(pool.pages_mutex, std::try_to_lock);
  if (!pages) return;
  tidy(pool);
  age_lanes(pool, 1);
  repay(pool, now);
  decay(pool, now);
}

void settle(PoolState& pool) {
  // Twice, because a withheld range may go on to wait for every stream.
  for (int round = 0; round < 2; ++round) {
    {
      const std::lock_guard pages(pool.pages_mutex);
      tidy(pool);
      fence_unnamed(pool, Urgency::last_resort);
    }
    wait_for_queued_work(pool);
  }
}

void wait_for_queued_work(PoolState& pool) {
  for (const Fence& fence : list_queued_work(pool)) fence->wait_on_host();
}

}  // namespace jitalloc

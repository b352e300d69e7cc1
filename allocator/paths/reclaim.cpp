#include "jitalloc/allocator/paths/reclaim.hpp"

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/builder.hpp"
#include "jitalloc/allocator/paths/gather.hpp"
#include "jitalloc/allocator/paths/upkeep.hpp"

namespace jitalloc {
namespace {

using namespace std::chrono_literals;

// Gives up each idle page that `wanted` accepts, given the bytes so far. Finished ones come first.
template <class Wanted>
std::size_t evict_pages(PoolState& pool, Wanted wanted) {
  std::size_t evicted = 0;
  const auto evict_from = [&](Lane& lane) {
    const std::lock_guard lock(lane.mutex);
    lane.catch_up();
    if (lane.key.arena != kDefaultArena || lane.timeline.owes_record()) return;
    for (const IdlePage& page : idle_pages(pool, lane)) {
      if (!wanted(page, evicted)) continue;
      RangeNode::fill_reserve();
      pool.pages.evict(page.start, last_users(lane, page));
      evicted += lane.remove(page).bytes;
    }
  };
  // A page may lie partly in one lane and partly in another.
  gather_finished(pool, pool.lanes.settled(), Donors::all);
  evict_from(pool.lanes.settled());
  for (Lane& lane : pool.lanes) evict_from(lane);
  pool.pages.drain();
  return evicted;
}

}  // namespace

std::size_t release_idle(PoolState& pool, std::size_t bytes, Pending pending) {
  return evict_pages(pool, [&](const IdlePage& page, std::size_t evicted) {
    return evicted < bytes && (page.finished || pending == Pending::release_later);
  });
}

void decay(PoolState& pool, Deadline now) {
  if (!pool.settings.idle_after || now < pool.schedule.next_decay) return;
  pool.schedule.next_decay = now + *pool.settings.idle_after;
  Activity recent(pool.addresses.geometry().whole);
  for (Lane& lane : pool.lanes) {
    const std::lock_guard lock(lane.mutex);
    recent.absorb(lane.activity);
  }
  const std::size_t floor = pool.settings.idle_floor.of(pool.device->info().capacity);
  const std::size_t spare = less_or_zero(pool.pages.usable_bytes(), floor);
  if (spare == 0) return;
  evict_pages(pool, [&](const Range& page, std::size_t evicted) {
    return evicted + page.bytes <= spare && !recent.touches(page);
  });
}

void repay(PoolState& pool, Deadline now) {
  ReclaimSchedule& schedule = pool.schedule;
  const std::size_t physical = pool.pages.physical_bytes();
  pool.repay_at.store(kEverything, std::memory_order_relaxed);
  if (physical == 0) return;
  const bool paused = now < schedule.last_repayment + schedule.repayment_pause;
  if (paused && physical <= pool.budget.limit()) return;

  const std::size_t leaving = physical - pool.pages.usable_bytes();
  const std::size_t owed = less_or_zero(pool.budget.measure(physical).owed, leaving);
  if (owed == 0) return;
  const std::size_t repaid = release_idle(pool, owed, Pending::release_later);
  if (repaid < owed) return note_room_taken(pool);
  // A job that needs the room at every step must not pay for its pages at every step.
  const bool is_habit = now < schedule.last_repayment + 1min;
  schedule.repayment_pause =
      is_habit ? std::clamp<Clock::duration>(4 * schedule.repayment_pause, 100ms, 30s) : 0s;
  schedule.last_repayment = now;
}

void note_room_taken(PoolState& pool) noexcept {
  const std::size_t two_pages = 2 * pool.device->info().granule;
  pool.repay_at.store(std::max(2 * pool.budget.room(), two_pages), std::memory_order_relaxed);
}

std::size_t trim(PoolState& pool, std::size_t bytes) {
  const auto release_finished = [&](std::size_t wanted) {
    const std::lock_guard pages(pool.pages_mutex);
    const std::size_t before = pool.pages.physical_bytes();
    tidy(pool);
    release_idle(pool, wanted, Pending::keep);
    return before - pool.pages.physical_bytes();
  };
  const std::size_t released = release_finished(bytes);
  if (released >= bytes) return released;
  settle(pool);
  return released + release_finished(bytes - released);
}

void repay_after_free(PoolState& pool) noexcept {
  const std::unique_lock pages(pool.pages_mutex, std::try_to_lock);
  if (!pages) return;
  best_effort("making room for others", [&] { repay(pool, time_now()); });
  pool.repay_at.store(kEverything, std::memory_order_relaxed);  // the service thread does the rest
}

}  // namespace jitalloc

#include "jitalloc/allocator/paths/gather.hpp"

namespace jitalloc {
namespace {

// Safe without the donor's lock, and so only a hint.
bool may_give(const Lane& donor, const Lane& lane, ArenaId arena, Donors donors) {
  return &donor != &lane && donor.arena_hint.load(std::memory_order_relaxed) == arena &&
         (donors == Donors::all || !donor.worked_by_another_thread());
}

// Both lanes are locked in these.

template <class Restamp>
void move_ranges(Lane& donor, Lane& lane, Restamp restamp) {
  for (const Zone zone : kZones) {
    for (auto range = donor.free[zone].next(0); range;
         range = donor.free[zone].next(range->end())) {
      if (const std::optional<Stamp> stamp = restamp(range->stamp)) {
        RangeNode::fill_reserve();
        lane.put({donor.remove(*range), *stamp});
      }
    }
  }
}

void take_everything(Lane& donor, Lane& lane) {
  for (const Zone zone : kZones) lane.free[zone].absorb(donor.free[zone], donor.timeline.newest());
  LivePeak::pass_on_allowance(donor, lane);
}

void take_finished(Lane& donor, Lane& lane) {
  if (!donor.has_ranges()) return;
  donor.poll();
  if (donor.timeline.idle()) return take_everything(donor, lane);
  move_ranges(donor, lane, [&](Stamp stamp) {
    return donor.timeline.has_finished(stamp) ? std::optional(kSettled) : std::nullopt;
  });
}

// A busy lane may have any number of ranges, so this looks at a few that would do.
void take_one_finished(Lane& donor, Lane& lane, Zone zone, std::size_t bytes) {
  constexpr int kMostLooks = 16;
  auto range = donor.free[zone].next(0, bytes);
  for (int look = 0; range && look < kMostLooks; ++look) {
    if (donor.timeline.has_finished(range->stamp)) {
      lane.put({donor.remove(*range), kSettled});
      return;
    }
    range = donor.free[zone].next(range->end(), bytes);
  }
}

}  // namespace

Address take_from_neighbours(PoolState& pool, Lane& lane, LaneKey key, const Request& request) {
  for (Lane& donor : pool.lanes) {
    if (!may_give(donor, lane, key.arena, Donors::unattended)) continue;
    const LanePairLock lock(donor, lane);
    if (lane.key != key || lane.kind == LaneKind::fixed ||
        pool.gathering.load(std::memory_order_relaxed))
      return 0;
    const Zone zone = lane.zone_for(request.bytes);
    if (donor.key.arena != key.arena || donor.free[zone].empty()) continue;
    donor.poll();
    if (donor.timeline.idle()) {
      take_everything(donor, lane);
    } else {
      take_one_finished(donor, lane, zone, padded(request.bytes));
    }
    if (const Address address = request.take_from(lane, zone)) return address;
  }
  return 0;
}

void gather_finished(PoolState& pool, Lane& lane, Donors donors) {
  for (Lane& donor : pool.lanes) {
    if (!may_give(donor, lane, lane.key.arena, donors)) continue;
    const LanePairLock lock(donor, lane);
    take_finished(donor, lane);
  }
}

bool gather_behind_wait(PoolState& pool, Lane& lane, Stream stream, std::optional<LaneKind> from) {
  for (Lane& donor : pool.lanes) {
    if (!may_give(donor, lane, lane.key.arena, Donors::all)) continue;
    const LanePairLock lock(donor, lane);
    if (!donor.has_ranges() || donor.kind != from.value_or(donor.kind)) continue;
    const Fence fence = donor.newest_fence();
    if (donor.timeline.owes_record()) continue;
    if (fence) fence->wait_on_stream(stream);
    // Recorded after the wait, so that whoever takes these ranges next waits for the donor too.
    const Stamp behind_wait = lane.mark(stream);
    move_ranges(donor, lane, [&](Stamp stamp) {
      return std::optional(donor.timeline.has_finished(stamp) ? kSettled : behind_wait);
    });
    return true;
  }
  return false;
}

void gather_in_capture(PoolState& pool, Lane& lane, Stream stream) {
  const CapturePoint here = pool.device->capture_point(stream);
  const std::lock_guard books(pool.books_mutex);
  const bool is_newest = pool.arenas.find(lane.key.arena)->newest_capture == here.capture;
  for (Lane& donor : pool.lanes) {
    if (!may_give(donor, lane, lane.key.arena, Donors::all)) continue;
    const LanePairLock lock(donor, lane);
    if (donor.last_free.capture != here.capture) {
      if (is_newest) take_finished(donor, lane);
    } else if (donor.has_ranges() && pool.device->comes_after(here, donor.last_free)) {
      lane.last_free = here;
      take_everything(donor, lane);
    }
  }
}

}  // namespace jitalloc

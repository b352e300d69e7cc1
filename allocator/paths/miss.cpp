#include "jitalloc/allocator/paths/miss.hpp"

#include <thread>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/census.hpp"
#include "jitalloc/allocator/paths/last_resorts.hpp"
#include "jitalloc/allocator/paths/neighbours.hpp"
#include "jitalloc/allocator/paths/refusal.hpp"
#include "jitalloc/allocator/paths/routing.hpp"
#include "jitalloc/allocator/paths/supplier.hpp"
#include "jitalloc/allocator/paths/upkeep.hpp"
#include "jitalloc/allocator/process.hpp"

namespace jitalloc {
namespace {

struct Served {
  Lane* lane = nullptr;
  Address address = 0;
};

class GatheringScope {
 public:
  explicit GatheringScope(PoolState& pool) : flag_(pool.gathering) { flag_.store(true); }
  GatheringScope(const GatheringScope&) = delete;
  GatheringScope& operator=(const GatheringScope&) = delete;
  ~GatheringScope() { flag_.store(false); }

 private:
  std::atomic<bool>& flag_;
};

Address serve_behind_waits(PoolState& pool, Lane& lane, const Request& request,
                           Supplier& supplier) {
  const auto take_withheld = [&] {
    const std::lock_guard books(pool.books_mutex);
    return pool.withheld.deliver_behind_waits(lane, request.stream, request.bytes, pool.arenas);
  };
  // Bounded, because other threads may keep freeing.
  for (std::size_t turn = 0; turn <= (*pool.lanes.begin()).index; ++turn) {
    if (!gather_behind_wait(pool, lane, request.stream)) break;
    if (const Address address = supplier.serve(lane, {Donors::all})) return address;
  }
  while (take_withheld()) {
    if (const Address address = supplier.serve(lane, {Donors::all})) return address;
  }
  return 0;
}

bool is_bloated(const PoolState& pool) {
  const std::size_t peak = pool.peak.highest_ever();
  return pool.physical_bytes > peak + peak / 8 + 2 * kLargestPage;
}

Address climb(PoolState& pool, Lane& lane, const Request& request) {
  const std::size_t live = live_bytes(AllLanesLock(pool.lanes));
  Supplier supplier(pool, request, live);
  const auto serve_finished = [&](Reach reach) {
    if (lane.kind == LaneKind::capture) {
      gather_in_capture(pool, lane, request.stream);
    } else if (lane.kind != LaneKind::fixed) {
      gather_finished(pool, lane, reach.donors);
    }
    return supplier.serve(lane, reach);
  };

  const GatheringScope gathering(pool);
  // Frees that name no stream never come back to this lane by themselves. While the host runs
  // ahead of the GPU, they would make the pool grow to its limit.
  if (lane.kind == LaneKind::stream && is_bloated(pool))
    gather_behind_wait(pool, lane, request.stream, LaneKind::unnamed);
  if (const Address address = serve_finished({Donors::unattended})) return address;
  if (const Address address = serve_finished({Donors::all})) return address;
  if (lane.kind == LaneKind::stream && live + request.bytes <= pool.budget.limit()) {
    if (const Address address = serve_behind_waits(pool, lane, request, supplier)) return address;
  }
  return serve_finished({Donors::all, true});
}

// Everything short of making the host wait.
Served try_pages(PoolState& pool, const Request& request, Semaphore::Reservation prepaid = {}) {
  const std::lock_guard pages(pool.pages_mutex);
  tidy(pool);
  if (request.id != kCapturing) fence_unnamed(pool, Urgency::routine);
  Lane& lane = [&]() -> Lane& {
    const std::lock_guard books(pool.books_mutex);
    return route(pool, request.scope.arena, request.stream, request.id);
  }();

  const Budget::Prepayment prepayment(pool.budget, std::move(prepaid));
  Address address = climb(pool, lane, request);
  if (address == 0 && request.id != kCapturing && fence_unnamed(pool, Urgency::last_resort)) {
    address = climb(pool, lane, request);
  }
  if (address != 0) best_effort("unmapping old addresses", [&] { pool.pages.drain(); });
  return {&lane, address};
}

Served try_lanes(PoolState& pool, Lane* lane, const Request& request) {
  LaneKey key{request.scope.arena, request.id};
  if (lane == nullptr) {
    if (pool.is_serviced) start_service();
    if (pool.witness != nullptr) pool.witness->attend();
    sweep_lanes_if_many(pool);
    const std::lock_guard books(pool.books_mutex);
    lane = &route(pool, request.scope.arena, request.stream, request.id);
    key = lane->key;
    const std::lock_guard lock(lane->mutex);
    if (const Address address = request.take_from(*lane)) return {lane, address};
  }
  return {lane, request.id == kCapturing ? 0 : take_from_neighbours(pool, *lane, key, request)};
}

Address finish(PoolState& pool, const Served& served) {
  pool.peak.account_for(pool.lanes, *served.lane);
  return served.address;
}

// Whether pages that hold no live block, with those not yet made, would be enough.
bool could_fit(const Request& request, const Statistics& pool) {
  const std::size_t own_arena = request.scope.arena == kDefaultArena ? 0 : pool.reserved_bytes;
  return request.bytes <= pool.obtainable_bytes() + own_arena;
}

// One look of a caller that waits by itself.
Served try_pages_or_spill(PoolState& pool, const Request& request, Semaphore::Reservation prepaid) {
  Served served = try_pages(pool, request, std::move(prepaid));
  while (served.address == 0 && pool.relief != nullptr) {
    const Statistics statistics = take_census(pool);
    if (could_fit(request, statistics) || !spill_for(pool, request, statistics)) break;
    served = try_pages(pool, request);
  }
  return served;
}

// A waiter's part in a shared budget. Returns whether it is its turn to look.
bool take_turn(PoolState& pool, const Request& request, Turn& turn, Deadline deadline) {
  constexpr auto kLongestPlea = std::chrono::milliseconds(20);
  Statistics statistics = take_census(pool);
  const Need need = need_of(pool, request.bytes, statistics);
  const auto standing = turn.look(need.shortfall, statistics.allocations + statistics.live_bytes);
  if (standing == Turn::Standing::must_give_up)
    throw refusal_of(pool, request, Refusal::deadlock, std::move(statistics));
  // Its own idle pages are no one else's turn.
  if (standing == Turn::Standing::must_wait) return request.bytes <= statistics.cached_bytes;
  ask_neighbours(pool, need, std::min(deadline, time_now() + kLongestPlea));
  return true;
}

[[gnu::noinline]] Served serve_or_refuse(PoolState& pool, const Request& request) {
  // Another thread's spill may have taken the last idle object just now.
  bool may_refuse = pool.relief == nullptr;
  LastResorts last_resorts(pool);
  for (int look = 1;; ++look) {
    if (const Served served = try_pages(pool, request); served.address != 0) return served;
    Statistics statistics = take_census(pool);
    // The CPU cannot queue behind a stream, so for it even parts of pages are worth a wait.
    const bool awaits_parts = pool.device->info().is_pinned &&
                              statistics.live_bytes + request.bytes <= statistics.limit_bytes;
    if (look < kMostLooks && (awaits_parts || could_fit(request, statistics))) {
      if (request.id != kCapturing && (awaits_parts || statistics.awaiting_bytes != 0))
        wait_for_queued_work(pool);
    } else if (last_resorts.try_for(request, statistics)) {
      look = 0;
    } else if (std::exchange(may_refuse, true)) {
      throw refusal_of(pool, request, Refusal::does_not_fit, std::move(statistics));
    }
  }
}

}  // namespace

void refuse_at_once(PoolState& pool, std::size_t bytes, Stream stream) {
  throw refusal_of(pool, {bytes, stream}, Refusal::does_not_fit, take_census(pool));
}

Address allocate_slow(PoolState& pool, Lane* lane, Request request) {
  RangeNode::fill_reserve();
  // A hit takes a promise on trust. A miss could break a capture that nobody announced, so it asks.
  if (lane != nullptr && lane->trusted_handle != Lane::kNoHandle) {
    const StreamId id = pool.device->identify(request.stream);
    if (std::exchange(request.id, id) != id) lane = nullptr;
  }
  const Served served = try_lanes(pool, lane, request);
  return finish(pool, served.address != 0 ? served : serve_or_refuse(pool, request));
}

Address allocate_patiently(PoolState& pool, const Request& request, const Patience& patience) {
  // A free tells nobody, or every hit would pay for it. So those who wait keep looking.
  constexpr auto kLookEvery = std::chrono::milliseconds(1);
  const auto refuse = [&](Refusal why) {
    return refusal_of(pool, request, why, take_census(pool));
  };
  RangeNode::fill_reserve();
  if (const Served served = try_lanes(pool, nullptr, request); served.address != 0) {
    return finish(pool, served);
  }

  std::optional<Turn> turn;
  if (const Membership* const member = pool.budget.membership()) turn.emplace(*member);
  std::optional<Semaphore::Claim> claim;
  for (Deadline look = time_now();; look = std::min(patience.deadline, time_now() + kLookEvery)) {
    if (!claim) claim.emplace(pool.budget.semaphore(), padded(request.bytes));
    std::optional<Semaphore::Reservation> units;
    try {
      units = claim->wait_until(look, patience.stop);
    } catch (const InvalidArgument&) {
      throw refuse(Refusal::does_not_fit);
    }
    const bool granted = units.has_value();
    if ((granted || claim->has_turn()) &&
        (!turn || take_turn(pool, request, *turn, patience.deadline))) {
      const Served served = try_pages_or_spill(
          pool, request, std::exchange(units, {}).value_or(Semaphore::Reservation()));
      if (served.address != 0) {
        claim->served_elsewhere();
        return finish(pool, served);
      }
    }
    if (patience.stop.stop_requested()) throw refuse(Refusal::cancelled);
    if (time_now() >= patience.deadline) throw refuse(Refusal::deadline_passed);
    if (granted) {  // the pool has room, and the driver or a shared budget has not
      units.reset();
      claim.reset();
      pause_for(kLookEvery);
    }
  }
}

}  // namespace jitalloc

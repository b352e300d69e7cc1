#include "jitalloc/allocator/paths/supplier.hpp"

#include "jitalloc/allocator/paths/reclaim.hpp"

namespace jitalloc {
namespace {

// Cuts out a run of idle pages that is hardly longer than `bytes`. The lane is locked.
std::optional<StampedRange> take_page_run(const PageMap& pages, Lane& lane, std::size_t bytes) {
  const RangeSet& free = lane.free[kLargeZone];
  for (auto range = free.next(0, bytes); range; range = free.next(range->end(), bytes)) {
    Range run;
    pages.for_each_within(*range, [&](Range page) {
      run = Range::between(run.bytes == 0 ? page.start : run.start, page.end());
      return run.bytes < bytes;
    });
    if (run.bytes >= bytes && run.bytes <= bytes + bytes / 16) return lane.remove(run);
  }
  return std::nullopt;
}

}  // namespace

Supplier::Supplier(PoolState& pool, const Request& request, std::size_t live_bytes)
    : pool_(pool),
      request_(request),
      live_bytes_(live_bytes),
      granule_(pool.device->info().granule) {}

Address Supplier::serve(Lane& lane, Reach reach) {
  const Zone zone = lane.zone_for(request_.bytes);
  if (const Address address = take(lane, zone)) return address;
  if (lane.key.arena != kDefaultArena) return serve_in_arena(lane, reach);
  const auto built = build_with_growth(lane, {padded(request_.bytes), zone}, reach);
  if (built) return put_and_take(lane, built);
  return take(lane, zone == kSmallZone ? kLargeZone : kSmallZone);
}

Address Supplier::take(Lane& lane, Zone zone) const {
  const std::lock_guard lock(lane.mutex);
  return request_.take_from(lane, zone);
}

Address Supplier::put_and_take(Lane& lane, const std::optional<StampedRange>& range) const {
  if (!range) return 0;
  const std::lock_guard lock(lane.mutex);
  lane.put(*range);
  return request_.take_from(lane);
}

// An arena moves its own idle pages and borrows the rest. A graph's must stay where they are.
Address Supplier::serve_in_arena(Lane& lane, Reach reach) {
  const std::size_t needed = round_up(padded(request_.bytes), granule_);
  if (lane.kind == LaneKind::capture || lane.kind == LaneKind::fixed)
    return put_and_take(lane, borrow_pages(needed, reach));

  std::size_t idle_bytes = 0;
  {
    const std::lock_guard lock(lane.mutex);
    for (const IdlePage& page : idle_pages(pool_, lane)) idle_bytes += page.bytes;
  }
  if (idle_bytes < needed) {
    const auto borrowed = borrow_pages(needed - idle_bytes, reach);
    if (const Address address = put_and_take(lane, borrowed)) return address;
  }
  const Terms moves_only{.granule = granule_, .page_bytes = round_up(kLargestPage, granule_)};
  return put_and_take(lane, build(pool_, lane, {padded(request_.bytes)}, moves_only).range);
}

std::optional<StampedRange> Supplier::borrow_pages(std::size_t bytes, Reach reach) {
  Lane& lender = pool_.lanes.settled();
  gather_finished(pool_, lender, reach.donors);
  {
    const std::lock_guard lock(lender.mutex);
    if (auto run = take_page_run(pool_.pages, lender, bytes)) return run;
  }
  return build_with_growth(lender, {bytes, kLargeZone, true}, reach);
}

std::optional<StampedRange> Supplier::build_with_growth(Lane& lane, const Order& order,
                                                        Reach reach) {
  for (;;) {
    const std::size_t physical = pool_.pages.physical_bytes();
    const Supply supply = pool_.budget.measure(physical);
    const std::size_t peak = std::max(live_bytes_ + request_.bytes, pool_.peak.highest_ever());
    const Demand demand{order.bytes, order.zone, peak, physical,
                        pool_.churn.measure(peak, pool_.pages.counts().moved_bytes)};
    const std::size_t growth = reach.uses_room ? supply.growth : supply.easy_growth;
    Terms terms = choose_terms(demand, supply.ceiling, std::min(growth, most_growth_), granule_);
    terms.may_recast = most_growth_ == kEverything;

    const Built built = build(pool_, lane, order, terms);
    if (pool_.pages.physical_bytes() > physical + supply.easy_growth) note_room_taken(pool_);
    if (!built.refused_bytes || most_growth_ == 0) return built.range;
    most_growth_ = std::min(most_growth_, *built.refused_bytes) - granule_;
    pool_.pages.drain();
  }
}

}  // namespace jitalloc

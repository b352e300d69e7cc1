#include "jitalloc/allocator/paths/neighbours.hpp"

#include "jitalloc/allocator/paths/census.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"

namespace jitalloc {

std::size_t shortfall_among_neighbours(const PoolState& pool, std::size_t requested_bytes,
                                       const Statistics& statistics) {
  const std::size_t granule = pool.device->info().granule;
  const std::size_t needed = round_up(padded(requested_bytes), granule);
  const bool fits_own_limit =
      needed <= statistics.cached_bytes + statistics.awaiting_bytes + statistics.unused_bytes;
  return fits_own_limit ? round_up(statistics.shortfall(needed), granule) : 0;
}

bool ask_neighbours(PoolState& pool, std::size_t requested_bytes, const Statistics& statistics,
                    Deadline deadline) {
  const Membership* const member = pool.budget.membership();
  const std::size_t shortfall =
      member != nullptr ? shortfall_among_neighbours(pool, requested_bytes, statistics) : 0;
  if (shortfall == 0 || time_now() >= deadline) return false;
  const std::size_t needed = round_up(padded(requested_bytes), pool.device->info().granule);
  const auto growth_needed =
      std::int64_t(needed - statistics.cached_bytes - statistics.awaiting_bytes);
  const auto room = [&] {
    return std::min(member->room(), std::int64_t(pool.device->free_bytes().value_or(kLargestSize)));
  };
  for (const bool wants_spills : {false, true}) {
    const std::int64_t missing = growth_needed - room();
    if (missing <= 0) return true;
    if (!could_be_given(*member, std::size_t(missing))) return false;
    // A neighbour that has stopped must not use up the time that the others need to spill.
    const Deadline end = wants_spills ? deadline : time_now() + (deadline - time_now()) / 2;
    plead(*member, {std::size_t(missing), wants_spills}, end,
          [&] { return room() >= growth_needed; });
  }
  // If others took what was given, there may be more where it came from.
  return room() > growth_needed - std::int64_t(shortfall);
}

void give_to_neighbours(PoolState& pool, Plea plea) {
  if (!pool.device->reachable()) return;
  std::size_t wanted = less_or_zero(plea.bytes, trim(pool, plea.bytes));
  Relief* const relief = pool.relief;
  // A store spills only if that could meet the whole request, so it is asked for less and less.
  for (std::size_t part = wanted;
       relief != nullptr && plea.wants_spills && part != 0 && wanted != 0;) {
    const Statistics now = take_census(pool);
    if (relief->relieve(now.obtainable_bytes() + std::min(part, wanted), now)) {
      wanted = less_or_zero(wanted, trim(pool, wanted));
    } else {
      part = round_down(part / 2, pool.device->info().granule);
    }
  }
}

}  // namespace jitalloc

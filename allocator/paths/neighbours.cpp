#include "jitalloc/allocator/paths/neighbours.hpp"

#include "jitalloc/allocator/paths/census.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"

namespace jitalloc {

Need need_of(const PoolState& pool, std::size_t requested_bytes, const Statistics& statistics) {
  const std::size_t granule = pool.device->info().granule;
  const std::size_t pages = round_up(padded(requested_bytes), granule);
  const std::size_t growth =
      less_or_zero(pages, statistics.cached_bytes + statistics.awaiting_bytes);
  if (growth > statistics.unused_bytes) return {};
  return {growth, round_up(statistics.shortfall(pages), granule)};
}

bool ask_neighbours(PoolState& pool, Need need, Deadline deadline) {
  const Membership* const member = pool.budget.membership();
  if (member == nullptr || need.shortfall == 0 || time_now() >= deadline) return false;
  const auto growth_needed = std::int64_t(need.growth);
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
  return room() > growth_needed - std::int64_t(need.shortfall);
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

#include "jitalloc/allocator/analysis/verdict.hpp"

#include <numeric>

#include "jitalloc/allocator/analysis/holders.hpp"

namespace jitalloc {
namespace {

// Growth is measured against bytes allocated and not against time, so that a pause or a slow
// start changes nothing. A window of the pool's life is cut into this many parts.
constexpr std::size_t kParts = 8;
using Survivors = std::array<std::size_t, kParts>;  // live bytes, by the part that they date from

// The first part holds what was set up, and the last holds the step under way.
std::size_t steady_growth(const Survivors& survivors, std::uint64_t window_bytes) {
  const std::span middle = std::span(survivors).subspan(1, kParts - 2);
  const std::size_t grown = std::accumulate(middle.begin(), middle.end(), std::size_t{0});
  const std::size_t fair_share = grown / middle.size();
  const auto lean_parts =
      std::ranges::count_if(middle, [&](std::size_t bytes) { return bytes <= fair_share / 4; });
  // While a model loads, or a first pass runs, much of what is allocated stays. That is demand.
  const bool amid_churn = grown <= window_bytes / 5;
  return lean_parts <= 1 && amid_churn ? grown : 0;
}

Verdict find_growth(const Survey& survey) {
  const Calendar calendar(survey.history);
  const std::uint64_t allocated = survey.history.back().allocated_bytes;
  Verdict most{Cause::growth};
  // A leak may have begun late.
  for (std::uint64_t window = allocated; window > allocated / 16; window /= 2) {
    std::map<TagId, Survivors> tags;
    for (const LaneSurvey& lane : survey.lanes) {
      for (const Block& block : lane.blocks) {
        const std::uint64_t ago = allocated - calendar.birth_of(block).allocated_bytes;
        const std::uint64_t parts_ago = ago / (window / kParts + 1);
        if (parts_ago < kParts) tags[block.tag][kParts - 1 - parts_ago] += block.bytes;
      }
    }
    for (const auto& [tag, survivors] : tags) {
      const std::size_t grown = steady_growth(survivors, window);
      if (grown > most.bytes) most = {Cause::growth, grown, name_of_tag(tag)};
    }
  }
  return most;
}

// How much more the pool could have had, if nothing else used the device or the budget.
std::size_t lost_to_outside(const Statistics& pool) {
  const std::size_t to_device =
      pool.cached_bytes + pool.awaiting_bytes + pool.unused_bytes - pool.obtainable_bytes();
  const std::size_t outside = pool.outside_bytes.value_or(0);
  const bool is_capped = pool.process_limit_bytes &&
                         pool.limit_bytes == less_or_zero(*pool.process_limit_bytes, outside);
  return std::max(to_device, is_capped ? outside : 0);
}

}  // namespace

// Some bytes are always trapped, and a context always lies outside. So a cause must be large
// enough both to make up the shortfall and to be worth a search. The largest such one is named.
Verdict judge(std::size_t requested_bytes, const Statistics& pool, const Survey& survey) {
  const std::size_t shortfall = pool.shortfall(requested_bytes);
  const std::size_t in_use = pool.in_use_bytes();
  std::optional<Verdict> largest;
  const auto consider = [&](Verdict verdict, std::size_t least_share) {
    if (verdict.bytes >= std::max(shortfall, pool.limit_bytes / least_share) &&
        verdict.bytes > (largest ? largest->bytes : 0)) {
      largest = std::move(verdict);
    }
  };
  consider(find_growth(survey), 50);
  consider({Cause::trapped, pool.trapped_bytes}, 20);
  consider({Cause::outside, lost_to_outside(pool)}, 20);
  return largest.value_or(
      Verdict{Cause::demand, in_use + std::min(requested_bytes, kEverything - in_use)});
}

}  // namespace jitalloc

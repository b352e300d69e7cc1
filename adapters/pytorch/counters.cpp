#include "jitalloc/adapters/pytorch/counters.hpp"

namespace jitalloc::pytorch {
namespace {

constexpr std::array kStats{&Counters::Reading::blocks, &Counters::Reading::live_bytes,
                            &Counters::Reading::pages, &Counters::Reading::physical_bytes};

Stat stat_of(std::uint64_t current, std::uint64_t peak, std::uint64_t total) {
  Stat stat;
  stat.current = static_cast<std::int64_t>(current);
  stat.peak = static_cast<std::int64_t>(peak);
  stat.allocated = static_cast<std::int64_t>(total);
  stat.freed = stat.allocated - stat.current;
  return stat;
}

Counters::Reading reading_of(const Statistics& pool) {
  return {stat_of(pool.live_blocks, 0, pool.allocations),
          stat_of(pool.live_bytes, pool.peak_live_bytes, pool.allocated_bytes),
          stat_of(pool.pages.created - pool.pages.released, 0, pool.pages.created),
          stat_of(pool.physical_bytes, pool.peak_physical_bytes, pool.pages.created_bytes),
          stat_of(pool.trapped_bytes, 0, pool.trapped_bytes),
          static_cast<std::int64_t>(pool.refusals)};
}

void add_to(c10::CachingAllocator::StatArray& by_size, const Stat& ours) {
  Stat& all = by_size[static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE)];
  all.current += ours.current;
  all.peak += ours.peak;
  all.allocated += ours.allocated;
  all.freed += ours.freed;
}

}  // namespace

Counters::Reading Counters::read() {
  Reading now = reading_of(pool_.statistics());
  const std::lock_guard lock(mutex_);
  for (const auto stat : kStats) {
    (now.*stat).allocated -= (at_reset_.*stat).allocated;
    (now.*stat).freed -= (at_reset_.*stat).freed;
  }
  now.refusals -= at_reset_.refusals;
  for (std::size_t i = 0; Stat * stat : {&now.blocks, &now.pages, &now.trapped_bytes}) {
    stat->peak = peaks_seen_.at(i) = std::max(peaks_seen_.at(i), stat->current);
    ++i;
  }
  return now;
}

void Counters::reset_totals() {
  const Reading now = reading_of(pool_.statistics());
  const std::lock_guard lock(mutex_);
  at_reset_ = now;
}

void Counters::reset_peaks() {
  pool_.reset_peaks();
  const std::lock_guard lock(mutex_);
  peaks_seen_ = {};
}

void add_to(caching::DeviceStats& stats, const Counters::Reading& reading) {
  for (auto* blocks : {&stats.allocation, &stats.active}) add_to(*blocks, reading.blocks);
  for (auto* bytes : {&stats.allocated_bytes, &stats.active_bytes, &stats.requested_bytes})
    add_to(*bytes, reading.live_bytes);
  add_to(stats.segment, reading.pages);
  add_to(stats.reserved_bytes, reading.physical_bytes);
  add_to(stats.inactive_split_bytes, reading.trapped_bytes);
  stats.num_ooms += reading.refusals;
  stats.num_device_alloc += reading.pages.allocated;
  stats.num_device_free += reading.pages.freed;
}

}  // namespace jitalloc::pytorch

#include "jitalloc/allocator/paths/census.hpp"

#include "jitalloc/allocator/paths/upkeep.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

// A device that has faulted can still be counted; its pending work then just stays pending.
void refresh(PoolState& pool) try {
  tidy(pool);
  pool.budget.measure(pool.pages.physical_bytes());
  for (Lane& lane : pool.lanes) {
    const std::lock_guard lock(lane.mutex);
    lane.poll();
  }
} catch (const DeviceFailure& failure) {
  log(LogLevel::info, failure.what());
}

std::size_t bytes_of_whole_pages(const PageMap& pages, std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::start);
  std::size_t bytes = 0;
  for (auto next = ranges.begin(); next != ranges.end();) {
    Range run = *next;
    for (++next; next != ranges.end() && next->start == run.end(); ++next) run.bytes += next->bytes;
    pages.for_each_within(run, [&](Range page) {
      bytes += page.bytes;
      return true;
    });
  }
  return bytes;
}

}  // namespace

void Census::count_books() {
  for (const Nap& nap : pool_.naps) {
    auto tag = std::ranges::find(result_.asleep, name_of_tag(nap.tag), &SleepingTag::name);
    if (tag == result_.asleep.end()) tag = result_.asleep.insert(tag, {name_of_tag(nap.tag)});
    for (const auto& [address, block] : nap.blocks) {
      ++tag->blocks;
      tag->bytes += block.record.bytes;
      tag->saved_bytes += block.contents ? block.record.bytes : 0;
    }
  }
  for (const auto& [id, arena] : pool_.arenas.all()) arenas_[id] = {arena.name, arena.kind};
  for (const WithheldRange& entry : pool_.withheld.for_streams()) {
    count_free(pool_.arenas.or_heir(entry.arena), entry.range, false);
  }
  for (const auto& [graph, entries] : pool_.withheld.for_graphs()) {
    for (const WithheldRange& entry : entries) count_free(graph, entry.range, false);
  }
}

void Census::count(const Lane& lane) {
  result_.live_bytes += lane.live_bytes;
  result_.live_blocks += lane.blocks.size();
  result_.allocated_bytes += lane.allocated_bytes;
  result_.allocations += lane.allocations;
  if (const auto arena = arenas_.find(lane.key.arena); arena != arenas_.end()) {
    arena->second.live_bytes += lane.live_bytes;
  }
  for (const RangeSet& ranges : lane.free) {
    ranges.for_each(1, [&](const StampedRange& range) {
      count_free(lane.key.arena, range, lane.timeline.has_finished(range.stamp));
    });
  }
}

void Census::count_free(ArenaId arena, Range range, bool finished) {
  if (arena == kDefaultArena || arena >= kFirstSleepableArena) {
    free_.push_back(range);
    if (finished || !pool_.device->info().is_gpu) finished_.push_back(range);
  } else if (const auto known = arenas_.find(arena); known != arenas_.end()) {
    known->second.held_bytes += range.bytes;
  }
}

void Census::add_totals() {
  for (auto& [id, arena] : arenas_) {
    (arena.kind == ArenaKind::exclusive ? result_.reserved_bytes : result_.graph_bytes) +=
        arena.held_bytes;
    result_.arenas.push_back(std::move(arena));
  }
  std::ranges::stable_sort(result_.arenas, std::greater{}, &ArenaUsage::held_bytes);
  result_.device = pool_.device->info().ordinal;
  result_.limit_bytes = pool_.budget.limit();
  result_.physical_bytes = std::max(pool_.physical_bytes.load(), result_.in_use_bytes());
  result_.unused_bytes = less_or_zero(result_.limit_bytes, result_.physical_bytes);
  result_.peak_live_bytes = std::max(pool_.peak.bytes(), result_.live_bytes);
  result_.refusals = pool_.refusals;
  try {
    if (const Membership* const member = pool_.budget.membership()) result_.budget = member->view();
  } catch (const DeviceFailure& damage) {
    log(LogLevel::info, damage.what());  // the next request for a page reports it
  }
}

Statistics Census::finish() {
  add_totals();
  const PageMap& pages = pool_.pages;
  result_.peak_physical_bytes = pages.peak_bytes();
  result_.pages = pages.counts();
  result_.device_free_bytes = pool_.budget.device_free(result_.physical_bytes);
  result_.process_limit_bytes = pool_.budget.process_limit();
  result_.outside_bytes = pool_.budget.outside();

  const std::size_t idle = bytes_of_whole_pages(pages, std::move(free_));
  result_.cached_bytes = bytes_of_whole_pages(pages, std::move(finished_));
  result_.awaiting_bytes =
      idle - result_.cached_bytes + pages.physical_bytes() - pages.usable_bytes();
  result_.trapped_bytes = pages.usable_bytes() - idle - result_.in_use_bytes();
  return std::move(result_);
}

Statistics Census::finish_in_part() {
  add_totals();
  result_.peak_physical_bytes = result_.physical_bytes;
  result_.awaiting_bytes = result_.physical_bytes - result_.in_use_bytes();
  return std::move(result_);
}

Statistics take_census(PoolState& pool) {
  const std::lock_guard pages(pool.pages_mutex);
  refresh(pool);
  Census census(pool);
  {
    const std::lock_guard books(pool.books_mutex);
    census.count_books();
    for (const Lane& lane : AllLanesLock(pool.lanes)) census.count(lane);
  }
  return census.finish();
}

std::vector<TagUsage> count_tags(PoolState& pool) {
  std::map<TagId, TagUsage> by_id;
  for (const Lane& lane : AllLanesLock(pool.lanes)) {
    lane.blocks.for_each([&](const Block& block) {
      TagUsage& usage = by_id[static_cast<TagId>(block.tag)];
      usage.live_bytes += block.bytes;
      ++usage.live_blocks;
    });
  }
  std::vector<TagUsage> tags;
  tags.reserve(by_id.size());
  for (const auto& [id, usage] : by_id) {
    tags.push_back({name_of_tag(id), usage.live_bytes, usage.live_blocks});
  }
  std::ranges::stable_sort(tags, std::greater{}, &TagUsage::live_bytes);
  return tags;
}

}  // namespace jitalloc

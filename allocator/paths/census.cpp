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

class Census {
 public:
  explicit Census(PoolState& pool) : pool_(pool) {
    const std::lock_guard books(pool.books_mutex);
    for (const auto& [id, arena] : pool.arenas.all()) arenas_[id] = {arena.name, arena.kind};
    for (const WithheldRange& entry : pool.withheld.for_streams()) {
      count_free(pool.arenas.or_heir(entry.arena), entry.range, false);
    }
    for (const auto& [graph, entries] : pool.withheld.for_graphs()) {
      for (const WithheldRange& entry : entries) count_free(graph, entry.range, false);
    }
    const AllLanesLock lanes(pool.lanes);
    for (const Lane& lane : lanes) count(lane);
    result_.peak_live_bytes = std::max(pool.peak.bytes(), result_.live_bytes);
  }

  Statistics finish() {
    const PageMap& pages = pool_.pages;
    result_.device = pool_.device->info().ordinal;
    result_.limit_bytes = pool_.budget.limit();
    result_.physical_bytes = pages.physical_bytes();
    result_.unused_bytes = less_or_zero(result_.limit_bytes, result_.physical_bytes);
    result_.peak_physical_bytes = pages.peak_bytes();
    result_.pages = pages.counts();
    result_.device_free_bytes = pool_.budget.device_free();
    result_.process_limit_bytes = pool_.budget.process_limit();
    result_.outside_bytes = pool_.budget.outside();

    for (auto& [id, arena] : arenas_) {
      (arena.kind == ArenaKind::graph ? result_.graph_bytes : result_.reserved_bytes) +=
          arena.held_bytes;
      result_.arenas.push_back(std::move(arena));
    }
    std::ranges::stable_sort(result_.arenas, std::greater{}, &ArenaUsage::held_bytes);

    const std::size_t idle = bytes_of_whole_pages(pages, std::move(free_));
    result_.cached_bytes = bytes_of_whole_pages(pages, std::move(finished_));
    result_.awaiting_bytes =
        idle - result_.cached_bytes + pages.physical_bytes() - pages.usable_bytes();
    result_.trapped_bytes = pages.usable_bytes() - idle - result_.live_bytes - result_.graph_bytes -
                            result_.reserved_bytes;
    return std::move(result_);
  }

 private:
  void count(const Lane& lane) {
    result_.live_bytes += lane.live_bytes;
    result_.live_blocks += lane.blocks.size();
    if (const auto arena = arenas_.find(lane.key.arena); arena != arenas_.end()) {
      arena->second.live_bytes += lane.live_bytes;
    }
    for (const RangeSet& ranges : lane.free) {
      ranges.for_each(1, [&](const StampedRange& range) {
        count_free(lane.key.arena, range, lane.timeline.has_finished(range.stamp));
      });
    }
  }

  void count_free(ArenaId arena, Range range, bool finished) {
    if (arena != kDefaultArena) {
      arenas_.at(arena).held_bytes += range.bytes;
      return;
    }
    free_.push_back(range);
    if (finished) finished_.push_back(range);
  }

  PoolState& pool_;
  Statistics result_;
  std::map<ArenaId, ArenaUsage> arenas_;
  std::vector<Range> free_;  // in the default arena, as is the next
  std::vector<Range> finished_;
};

}  // namespace

Statistics take_census(PoolState& pool) {
  const std::lock_guard pages(pool.pages_mutex);
  refresh(pool);
  return Census(pool).finish();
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

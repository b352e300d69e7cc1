#include "jitalloc/allocator/paths/waking.hpp"

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/census.hpp"
#include "jitalloc/allocator/paths/last_resorts.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"
#include "jitalloc/allocator/paths/refusal.hpp"
#include "jitalloc/allocator/paths/sleeping.hpp"

namespace jitalloc {
namespace {

// The books lock is held.
bool has_block_in(const Nap& nap, Range page) {
  const auto above = nap.blocks.lower_bound(page.end());
  return above != nap.blocks.begin() && std::prev(above)->second.record.range().overlaps(page);
}

// Returns the bytes of the pages that are still missing.
std::size_t resume_pages(PoolState& pool, const Nap& nap) {
  const std::lock_guard pages(pool.pages_mutex);
  pool.pages.drain();
  pool.budget.measure(pool.pages.physical_bytes());
  std::vector<Range> wanted;
  std::size_t missing = 0;
  {
    const std::lock_guard books(pool.books_mutex);
    for (const Range& page : nap.pages) {
      if (!pool.pages.is_suspended(page) || !has_block_in(nap, page)) continue;
      wanted.push_back(page);
      missing += page.bytes;
    }
  }
  if (const PageMap::Growth growth(pool.pages, missing); growth) {
    for (const Range& page : wanted) {
      if (!growth.create(page)) break;
      missing -= page.bytes;
    }
  }
  pool.pages.drain();
  return missing;
}

void find_pages(PoolState& pool, const Nap& nap) {
  LastResorts last_resorts(pool);
  int misled = 0;
  while (const std::size_t missing = resume_pages(pool, nap)) {
    if (trim(pool, missing) != 0) continue;
    Statistics statistics = take_census(pool);
    if (missing <= statistics.obtainable_bytes() && ++misled < kMostLooks) continue;
    if (!last_resorts.try_for({missing}, statistics))
      throw refusal_of(pool, {missing}, Refusal::does_not_fit, std::move(statistics));
  }
}

void suspend_again(PoolState& pool, const std::vector<Nap*>& naps) {
  const std::lock_guard pages(pool.pages_mutex);
  for (const Nap* nap : naps) {
    for (const Range& page : nap->pages) pool.pages.suspend(page.start);
  }
  pool.pages.drain();
}

std::vector<Nap*> list_naps(PoolState& pool, const std::function<bool(const Nap&)>& is_wanted) {
  std::vector<Nap*> naps;
  const std::lock_guard books(pool.books_mutex);
  for (Nap& nap : pool.naps) {
    if (is_wanted(nap)) naps.push_back(&nap);
  }
  return naps;
}

// What goes to one lane. It is all worked out first, so that a failure changes nothing.
struct Homecoming {
  std::vector<Block> blocks;
  std::vector<Range> ranges;
};

std::map<Lane*, Homecoming> plan_homecoming(PoolState& pool, const Nap& nap) {
  std::map<ArenaId, RangeSet> free;
  for (const auto* ranges : {&nap.pages, &nap.fringes}) {
    for (const ArenaRange& range : *ranges) {
      if (ranges == &nap.fringes || pool.pages.is_mapped(range)) free[range.arena].insert(range);
    }
  }
  std::map<Lane*, Homecoming> lanes;
  for (const auto& [address, block] : nap.blocks) {
    free.at(block.home.arena).remove(block.record.range());
    Lane* const home = pool.lanes.find(block.home);
    Block& awake =
        lanes[home != nullptr ? home : &pool.lanes.settled(pool.arenas.or_heir(block.home.arena))]
            .blocks.emplace_back(block.record);
    awake.has_declared_uses = 0;
  }
  // Work may be queued on them still, if the sleep is being undone.
  for (const auto& [arena, ranges] : free) {
    std::vector<Range>& list =
        lanes[nap.has_waited ? &pool.lanes.settled(pool.arenas.or_heir(arena))
                             : &pool.lanes.unnamed(pool.arenas.or_heir(arena))]
            .ranges;
    ranges.for_each(1, [&](const Range& range) { list.push_back(range); });
  }
  return lanes;
}

}  // namespace

void require_no_capture(PoolState& pool) {
  const std::lock_guard books(pool.books_mutex);
  if (pool.announced_captures != 0 || pool.device->sees_a_capture())
    throw InvalidArgument("memory can neither sleep nor wake while a graph is being captured");
}

void end_nap(PoolState& pool, Nap& nap) {
  const std::lock_guard pages(pool.pages_mutex);
  pool.pages.drain();
  std::unique_lock books(pool.books_mutex);
  const std::map<Lane*, Homecoming> lanes = plan_homecoming(pool, nap);
  {
    const AllLanesLock all(pool.lanes);
    for (const auto& [lane, share] : lanes) lane->blocks.make_room(share.blocks.size());
    for (const auto& [lane, share] : lanes) {
      for (const Block& block : share.blocks) {
        lane->blocks.insert(block);
        lane->live_bytes += block.bytes;
      }
      for (const Range& range : share.ranges) {
        RangeNode::top_up_reserve();
        lane->put_freed(range,
                        lane->kind == LaneKind::unnamed ? lane->timeline.mark_later() : kSettled);
      }
    }
  }
  for (const Range& page : nap.pages) pool.pages.forget_if_suspended(page);
  pool.naps.remove_if([&](const Nap& one) { return &one == &nap; });
  books.unlock();
  for (const auto& [lane, share] : lanes) pool.peak.account_for(pool.lanes, *lane);
}

void end_empty_naps(PoolState& pool) {
  for (Nap* nap : list_naps(pool, [](const Nap& one) { return one.blocks.empty(); }))
    end_nap(pool, *nap);
}

void wake_up(PoolState& pool, TagId tag, Stager* stager) {
  const std::lock_guard one_at_a_time(pool.sleep_mutex);
  const std::vector<Nap*> naps = list_naps(pool, [&](const Nap& nap) { return nap.tag == tag; });
  if (naps.empty()) return;
  require_no_capture(pool);
  try {
    for (const Nap* nap : naps) find_pages(pool, *nap);
    for (const Nap* nap : naps) copy_contents(pool, *nap, stager, false);
  } catch (...) {
    // It stays asleep, and must not keep memory that it cannot use.
    best_effort("undoing a wake", [&] {
      wait_for_stream(*pool.device, nullptr);
      suspend_again(pool, naps);
    });
    throw;
  }
  for (Nap* nap : naps) end_nap(pool, *nap);
}

}  // namespace jitalloc

#include "jitalloc/allocator/paths/sleeping.hpp"

#include <fmt/core.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/upkeep.hpp"
#include "jitalloc/allocator/paths/waking.hpp"
#include "jitalloc/allocator/staging/stager.hpp"

namespace jitalloc {
namespace {

// Chooses what can go, and changes nothing until it is told to. Every lock is held.
class Bedtime {
 public:
  Bedtime(PoolState& pool, const AllLanesLock& lanes, TagId tag)
      : pool_(pool), lanes_(lanes), tag_(tag) {
    for (const Range& page : pool.pages.all()) pages_.push_back({page});
    for (Lane& lane : lanes) {
      lane.blocks.for_each([&](const Block& block) { note(lane, block); });
      for (const RangeSet& ranges : lane.free) {
        ranges.for_each(1, [&](const Range& range) { share_out(range, false); });
      }
    }
  }

  void plan(Nap& nap) {
    for (const Page& page : pages_) {
      if (page.can_go()) nap.pages.push_back({page, page.arena});
    }
    for (const auto& [lane, block] : candidates_) {
      const std::span<Page> under = pages_under(block.range());
      if (std::ranges::none_of(under, &Page::can_go)) continue;
      nap.blocks[block.address()] = {block, lane->key, lane->stream};
      for (const Page& page : under) {
        if (!page.can_go()) nap.fringes.push_back({common(page, block.range()), page.arena});
      }
    }
  }

  void carry_out(const Nap& nap) {
    for (const auto& [address, block] : nap.blocks) {
      Lane& home = *pool_.lanes.find(block.home);
      home.forget(home.blocks.find(address));
      pool_.uses.erase(address);  // all work has finished
    }
    for (Lane& lane : lanes_) {
      for (const Range& page : nap.pages) {
        const RangeSet& free = lane.set_of(page);
        for (auto range = free.next(page.start); range && range->overlaps(page);
             range = free.next(page.start)) {
          RangeNode::top_up_reserve();
          lane.remove(common(*range, page));
        }
      }
    }
  }

 private:
  struct Page : Range {
    // It has some of the tag's bytes, and the rest are free.
    [[nodiscard]] bool can_go() const { return has_tag && accounted == bytes; }

    std::size_t accounted = 0;
    bool has_tag = false;
    ArenaId arena = kDefaultArena;
  };

  static Range common(Range one, Range other) {
    return Range::between(std::max(one.start, other.start), std::min(one.end(), other.end()));
  }

  std::span<Page> pages_under(Range range) {
    return {std::ranges::upper_bound(pages_, range.start, {}, &Range::end),
            std::ranges::lower_bound(pages_, range.end(), {}, &Range::start)};
  }

  void share_out(Range range, bool has_tag) {
    for (Page& page : pages_under(range)) {
      page.accounted += common(page, range).bytes;
      page.has_tag = page.has_tag || has_tag;
    }
  }

  // Tracked objects are left alone, since their store spills them and may use them at any time.
  void note(Lane& lane, const Block& block) {
    if (block.tag != tag_ || block.library == kObjectLibrary) return;
    const ArenaRecord* const arena = pool_.arenas.find(lane.key.arena);
    if (arena != nullptr && (arena->kind == ArenaKind::graph || arena->kind == ArenaKind::fixed))
      refuse(block, fmt::format("lies in {}, whose pages NCCL may have registered", arena->name));
    if (block.has_declared_uses) {
      const DeclaredUses& uses = pool_.uses.at(block.address());
      if (uses.shared) refuse(block, "has been exported to another process");
      if (uses.has_graphs()) return;  // it must outlast them, which a sleeping block could not
    }
    share_out(block.range(), true);
    for (Page& page : pages_under(block.range())) page.arena = lane.key.arena;
    candidates_.emplace_back(&lane, block);
  }

  [[noreturn]] void refuse(const Block& block, const std::string& why) const {
    throw InvalidArgument(fmt::format("{} cannot sleep: its block of {} at {:#x} {}",
                                      describe_tag(name_of_tag(tag_)), format_bytes(block.bytes),
                                      block.address(), why));
  }

  PoolState& pool_;
  const AllLanesLock& lanes_;
  TagId tag_;
  std::vector<Page> pages_;
  std::vector<std::pair<Lane*, Block>> candidates_;
};

// Null if nothing can go.
Nap* begin_nap(PoolState& pool, TagId tag) {
  const std::lock_guard pages(pool.pages_mutex);
  tidy(pool);
  const std::lock_guard books(pool.books_mutex);
  const AllLanesLock lanes(pool.lanes);
  std::list<Nap> nap{{tag}};
  Bedtime bedtime(pool, lanes, tag);
  bedtime.plan(nap.front());
  if (nap.front().pages.empty()) return nullptr;
  bedtime.carry_out(nap.front());
  pool.naps.splice(pool.naps.end(), nap);
  return &pool.naps.back();
}

void save_contents(PoolState& pool, Nap& nap, Stager* stager) {
  {
    const std::lock_guard books(pool.books_mutex);
    for (auto& [address, block] : nap.blocks)
      block.contents.reset(new std::byte[block.record.bytes]);
  }
  copy_contents(pool, nap, stager, true);
}

}  // namespace

void copy_contents(PoolState& pool, const Nap& nap, Stager* stager, bool saves) {
  std::unique_lock books(pool.books_mutex);
  const std::map<Address, SleepingBlock> blocks = nap.blocks;
  books.unlock();
  const ThreadScopeChange plain({});
  for (const auto& [address, block] : blocks) {
    if (!block.contents) continue;
    if (stager == nullptr)
      throw InvalidArgument("contents cannot be kept or restored without a stager");
    const std::span on_device(reinterpret_cast<std::byte*>(address), block.record.bytes);
    const View on_host({block.contents.get(), on_device.size()},
                       Shape(ElementType(), {std::ssize(on_device)}));
    saves ? stager->download(on_host, on_device, nullptr)
          : stager->upload(on_device, on_host, nullptr);
  }
  wait_for_stream(*pool.device, nullptr);
}

std::size_t put_to_sleep(PoolState& pool, TagId tag, Contents contents, Stager* stager) {
  const std::lock_guard one_at_a_time(pool.sleep_mutex);
  require_no_capture(pool);
  Nap* const nap = begin_nap(pool, tag);
  if (nap == nullptr) return 0;
  try {
    // Only now, so that it covers the work behind every range that has just been taken.
    wait_for_stream(*pool.device, any_stream());
    nap->has_waited = true;
    if (contents == Contents::keep) save_contents(pool, *nap, stager);
  } catch (...) {
    insist("undoing a sleep", [&] { end_nap(pool, *nap); });
    throw;
  }
  const std::lock_guard pages(pool.pages_mutex);
  std::size_t released = 0;
  for (const Range& page : nap->pages) {
    pool.pages.suspend(page.start);
    released += page.bytes;
  }
  pool.pages.drain();
  return released;
}

const SleepingBlock* find_sleeping(const PoolState& pool, Address address) {
  for (const Nap& nap : pool.naps) {
    if (const auto block = nap.blocks.find(address); block != nap.blocks.end())
      return &block->second;
  }
  return nullptr;
}

void free_sleeping(PoolState& pool, const SleepingBlock& block, Stream stream) {
  const Address address = block.record.address();
  if (pool.recorder) pool.recorder->note(Action::free, address, block.record.bytes, stream);
  for (Nap& nap : pool.naps) nap.blocks.erase(address);
}

}  // namespace jitalloc

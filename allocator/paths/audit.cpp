#include "jitalloc/allocator/paths/audit.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

struct Piece {
  Range range;
  ArenaId arena;
};

std::vector<Piece> list_pieces(PoolState& pool, const AllLanesLock& lanes) {
  std::vector<Piece> pieces;
  const auto add_withheld = [&](const Withheld::List& entries) {
    for (const WithheldRange& entry : entries) {
      pieces.push_back({entry.range, pool.arenas.or_heir(entry.arena)});
    }
  };
  add_withheld(pool.withheld.for_streams());
  for (const auto& [graph, entries] : pool.withheld.for_graphs()) add_withheld(entries);
  for (const Nap& nap : pool.naps) {
    for (const auto* ranges : {&nap.pages, &nap.fringes}) {
      for (const ArenaRange& range : *ranges) {
        if (ranges == &nap.fringes || pool.pages.is_mapped(range))
          pieces.push_back({range, pool.arenas.or_heir(range.arena)});
      }
    }
  }
  for (const Lane& lane : lanes) {
    lane.blocks.for_each([&](const Block& block) {
      pieces.push_back({block.range(), lane.key.arena});
    });
    for (const RangeSet& ranges : lane.free) {
      ranges.for_each(1, [&](const Range& range) { pieces.push_back({range, lane.key.arena}); });
    }
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.range.start; });
  return pieces;
}

void check_pieces_tile_pages(PoolState& pool, const std::vector<Piece>& pieces) {
  std::size_t tiled = 0;
  for (auto next = pieces.begin(); next != pieces.end();) {
    Piece run = *next;
    for (++next; next != pieces.end() && next->range.start <= run.range.end(); ++next) {
      ensure(next->range.start == run.range.end(), "no two blocks or ranges overlap");
      if (next->arena != run.arena) break;
      run.range.bytes += next->range.bytes;
    }
    std::size_t backed = 0;
    pool.pages.for_each_within(run.range, [&](Range page) {
      backed += page.bytes;
      return true;
    });
    ensure(backed == run.range.bytes, "each arena has whole pages behind all its addresses");
    tiled += backed;
  }
  ensure(tiled == pool.pages.usable_bytes(), "each byte of a page is live, free or withheld");
}

void check_lanes(PoolState& pool, const AllLanesLock& lanes) {
  std::size_t allowances = 0;
  std::size_t declared = 0;
  for (Lane& lane : lanes) {
    lane.validate();
    allowances += lane.allowance;
    lane.blocks.for_each([&](const Block& block) { declared += block.has_declared_uses; });
    if (lane.kind == LaneKind::spare) continue;
    ensure(pool.lanes.find(lane.key) == &lane, "a lane is found by its key");
    ensure(pool.arenas.or_heir(lane.key.arena) == lane.key.arena, "a lane's arena exists");
  }
  ensure(allowances == pool.peak.bytes(), "the lanes' allowances make up the peak");
  ensure(declared == pool.uses.size(), "declared uses belong to live blocks");
}

}  // namespace

void audit(PoolState& pool) {
  const std::lock_guard pages(pool.pages_mutex);
  pool.pages.validate();
  pool.budget.semaphore().validate();
  const std::lock_guard books(pool.books_mutex);
  const AllLanesLock lanes(pool.lanes);
  check_lanes(pool, lanes);
  pool.history.validate();
  check_pieces_tile_pages(pool, list_pieces(pool, lanes));
}

}  // namespace jitalloc

#include "jitalloc/adapters/pytorch/snapshot.hpp"

#include "jitalloc/allocator/ranges/range_set.hpp"

namespace jitalloc::pytorch {
namespace {

Range range_of(const BlockInfo& block) { return {block.address, padded(block.bytes)}; }

void add_gap(caching::SegmentInfo& segment, Address from, Address to) {
  if (from < to) segment.blocks.emplace_back().size = to - from;
}

// The viewer works out addresses by adding up sizes, so the blocks must tile their segment.
caching::SegmentInfo segment_of(Gpu& gpu, Range run, MempoolId_t id,
                                const std::vector<BlockInfo>& live) {
  caching::SegmentInfo segment;
  segment.device = gpu.index;
  segment.address = run.start;
  segment.total_size = run.bytes;
  segment.is_large = segment.is_expandable = true;
  segment.owner_private_pool_id = id;
  Address reached = run.start;
  auto block = std::ranges::lower_bound(live, run.start, {}, &BlockInfo::address);
  for (; block != live.end() && range_of(*block).end() <= run.end(); ++block) {
    add_gap(segment, std::exchange(reached, range_of(*block).end()), block->address);
    caching::BlockInfo& shown = segment.blocks.emplace_back();
    shown.size = padded(block->bytes);
    shown.requested_size = block->bytes;
    shown.allocated = shown.active = true;
    shown.context_when_allocated = gpu.journal.context_of(block->address);
    segment.requested_size += shown.requested_size;
    segment.active_size = segment.allocated_size += shown.size;
  }
  add_gap(segment, reached, run.end());
  return segment;
}

}  // namespace

void add_to_snapshot(caching::SnapshotInfo& snapshot, Gpu& gpu, MempoolId_t only,
                     bool with_history) {
  const bool wants_all = only == MempoolId_t();
  const std::vector<Range> pages = gpu.pool.pages();
  const std::vector<BlockInfo> live = gpu.pool.layout(std::nullopt).live;
  RangeSet public_runs;
  for (const Range& page : pages) public_runs.insert(page);

  for (const auto& [id, arena] : gpu.private_pools.own_arenas()) {
    const ArenaLayout layout = gpu.pool.layout(arena);
    RangeSet runs;
    for (const auto* blocks : {&layout.live, &layout.free}) {
      for (const BlockInfo& block : *blocks) runs.insert(range_of(block));
    }
    runs.for_each(1, [&, id = id](const Range& run) {
      if (wants_all || id == only)
        snapshot.segments.push_back(segment_of(gpu, run, id, layout.live));
      const auto around = public_runs.containing(run.start);
      if (around && run.end() <= around->end()) public_runs.remove(run);
    });
  }
  if (wants_all)
    public_runs.for_each(
        1, [&](const Range& run) { snapshot.segments.push_back(segment_of(gpu, run, {}, live)); });
  if (!with_history) return;

  if (std::ssize(snapshot.device_traces) <= gpu.index) snapshot.device_traces.resize(gpu.index + 1);
  std::vector<TraceEntry>& history = snapshot.device_traces[gpu.index];
  const std::vector<TraceEntry> ours = gpu.journal.entries(pages);
  history.insert(history.end(), ours.begin(), ours.end());
  std::ranges::stable_sort(history, {}, [](const TraceEntry& entry) { return entry.time_.t_; });
}

Checkpoint::Checkpoint(Gpu& gpu, MempoolId_t pool_id)
    : id(pool_id), blocks(gpu.pool.layout(gpu.private_pools.arena_of(id)).live) {}

caching::CheckpointDelta Checkpoint::restore(Gpu& gpu) const {
  caching::CheckpointDelta delta;
  for (const BlockInfo& block : Checkpoint(gpu, id).blocks) {
    delta.ptrs_freed.push_back(reinterpret_cast<void*>(block.address));
    gpu.deallocate(delta.ptrs_freed.back());
  }
  for (const BlockInfo& block : blocks)
    delta.dataptrs_allocd.push_back(
        data_ptr(gpu.allocate_at(reinterpret_cast<void*>(block.address), block.bytes), gpu.index));
  return delta;
}

bool Checkpoint::has_exactly(const std::unordered_set<void*>& addresses) const {
  return addresses.size() == blocks.size() &&
         std::ranges::all_of(blocks, [&](const BlockInfo& block) {
           return addresses.contains(reinterpret_cast<void*>(block.address));
         });
}

}  // namespace jitalloc::pytorch

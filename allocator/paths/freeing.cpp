#include "jitalloc/allocator/paths/freeing.hpp"

#include <fmt/core.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/fixed_arenas.hpp"
#include "jitalloc/allocator/paths/live_block.hpp"
#include "jitalloc/allocator/paths/routing.hpp"
#include "jitalloc/allocator/paths/sleeping.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

// The caller holds the books lock in all of these.

void add_use(PoolState& pool, DeclaredUses& uses, Stream stream, StreamId id) {
  if (id == kUnusable) return uses.add_unnamed();
  if (id == kCapturing) {
    const CapturePoint here = pool.device->capture_point(stream);
    return uses.add_graph(capture_lane(pool, thread_scope.arena, stream, here).key.arena);
  }
  uses.add_stream(*pool.device, stream, id);
}

void hold_for_uses(PoolState& pool, WithheldRange& freed) {
  DeclaredUses& uses = pool.uses.at(freed.range.start);
  for (Stream stream : uses.promised_streams()) {
    const StreamId id = pool.device->identify(stream);
    add_use(pool, uses, stream, id);
    if (id == kCapturing) uses.add_unnamed();  // for its work before the capture began
  }
  uses.hold(freed);
}

bool is_capturing(Device& device, Stream stream) try {
  return device.identify(stream) == kCapturing;
} catch (const DeviceFailure&) {
  return false;
}

void check_size(const Block& block, std::size_t bytes) {
  if (bytes == 0 || bytes == block.bytes) return;
  throw InvalidArgument(fmt::format("cannot free {:#x} as {} bytes: it was allocated as {} bytes",
                                    block.address(), bytes, std::size_t{block.bytes}));
}

// One free. It finds out what the range must wait for, and only then changes anything.
class Free {
 public:
  Free(PoolState& pool, const LiveBlock& block, Stream named)
      : pool_(pool),
        block_(block),
        named_(named),
        entry_{{.range = block.record.range(), .arena = block.home->key.arena}},
        freed_(entry_.front()) {}

  std::size_t on(Stream stream) {
    if (block_.record.has_declared_uses) hold_for_uses(pool_, freed_);
    if (block_.home->kind == LaneKind::fixed) return in_fixed_arena();
    const StreamId id = pool_.device->identify(stream);
    if (id == kCapturing) return in_capture(stream);
    if (id != kUnusable) return on_ordinary(stream, id);
    if (stream == any_stream()) pool_.any_stream_used = true;
    return withhold();
  }

  std::size_t on_no_stream() {
    if (block_.record.has_declared_uses) hold_for_uses(pool_, freed_);
    if (block_.home->kind == LaneKind::fixed) return in_fixed_arena();
    Lane& lane = pool_.lanes.settled(freed_.arena);
    const LanePairLock lock(lane, *block_.home);
    if (Fence tenant = block_.home->newest_fence()) freed_.fences.push_back(std::move(tenant));
    freed_.unnamed = freed_.unnamed || block_.home->timeline.owes_record() ||
                     block_.home->kind == LaneKind::capture;
    return freed_.waits() || freed_.unnamed ? withhold_locked() : put(lane, kSettled);
  }

  // For a stream that the driver keeps refusing: it is dead, or the device has faulted.
  std::size_t without_stream(const DeviceFailure& failure) {
    warn_once(failure);
    if (block_.record.has_declared_uses) pool_.uses.at(freed_.range.start).hold(freed_);
    freed_.unnamed = true;
    return block_.home->kind == LaneKind::fixed ? in_fixed_arena() : withhold();
  }

 private:
  std::size_t on_ordinary(Stream stream, StreamId id) {
    Lane& lane = freed_.arena == kDefaultArena
                     ? route(pool_, kDefaultArena, stream, id)
                     : pool_.lanes.obtain({freed_.arena, id}, LaneKind::stream, stream);
    const LanePairLock lock(lane, *block_.home);
    // Its earlier tenant's work may be queued on the stream that it was allocated for.
    if (Fence tenant = &lane != block_.home ? block_.home->newest_fence() : nullptr) {
      freed_.fences.push_back(std::move(tenant));
    }
    std::erase_if(freed_.fences, has_passed);
    lane.note_use();
    // No stream reuses pinned memory early, and in a lane it would merge with later frees and
    // wait for those too. Behind a stream that never rests, that is for ever.
    const bool joins_lane = !freed_.waits() && !freed_.unnamed && !pool_.device->info().is_pinned;
    if (joins_lane) return put(lane, lane.mark(stream));
    freed_.fences.push_back(lane.timeline.fence(lane.timeline.mark(stream)));
    return withhold_locked();
  }

  std::size_t in_capture(Stream stream) {
    CapturePoint here = pool_.device->capture_point(stream);
    Lane& lane = capture_lane(pool_, thread_scope.arena, stream, here);
    const LanePairLock lock(lane, *block_.home);
    const CapturePoint& tenant = block_.home->last_free;
    const bool is_graphs_own = freed_.arena == lane.key.arena;
    if (is_graphs_own && !freed_.waits() && !freed_.unnamed &&
        (&lane == block_.home || tenant.capture != here.capture ||
         pool_.device->comes_after(here, tenant))) {
      lane.last_free = std::move(here);
      return put(lane, kSettled);
    }
    freed_.graphs.push_back(lane.key.arena);
    // Work from before the capture may be queued too, and nothing can be recorded behind it now.
    if (!is_graphs_own) freed_.unnamed = true;
    return withhold_locked();
  }

  std::size_t in_fixed_arena() {
    Lane& home = *block_.home;
    std::unique_lock lock(home.mutex);
    if (!freed_.waits() && !freed_.unnamed) return put(home, home.timeline.mark_later());
    // It need not outlast a graph that used it on another stream, but only that graph's capture.
    if (freed_.unnamed || !freed_.graphs.empty()) freed_.graphs = {freed_.arena};
    freed_.unnamed = true;
    freed_.home = &home;
    withhold_locked();
    lock.unlock();
    best_effort("fencing a free", [this] { fence_fixed_arenas(pool_); });
    return 0;
  }

  std::size_t withhold() {
    freed_.unnamed = true;
    Lane& lane = pool_.lanes.unnamed(freed_.arena);
    const LanePairLock lock(lane, *block_.home);
    return freed_.waits() ? withhold_locked() : put(lane, lane.timeline.mark_later());
  }

  // The home lane is locked in these three, and so is the lane that is given.
  std::size_t put(Lane& lane, Stamp stamp) {
    Block* const record = block_.find_again();
    const std::size_t merged = lane.put_freed(freed_.range, stamp);
    forget(record);
    return merged;
  }

  std::size_t withhold_locked() {
    Block* const record = block_.find_again();
    pool_.withheld.add(entry_, pool_.arenas);
    forget(record);
    return 0;
  }

  void forget(Block* record) noexcept {
    if (record->has_declared_uses) pool_.uses.erase(record->address());
    pool_.forget(*block_.home, record, named_);
  }

  void warn_once(const DeviceFailure& failure) {
    if (std::exchange(pool_.warned_of_stream, true)) return;
    log(LogLevel::warning,
        fmt::format("a free could not use its stream, so the block waits for every stream: {}",
                    failure.what()));
  }

  PoolState& pool_;
  const LiveBlock& block_;
  Stream named_;
  Withheld::List entry_;
  WithheldRange& freed_;
};

}  // namespace

std::size_t free_slow(PoolState& pool, Address address, std::size_t bytes, Stream stream) {
  const std::lock_guard books(pool.books_mutex);
  if (const SleepingBlock* const asleep = find_sleeping(pool, address)) {
    check_size(asleep->record, bytes);
    free_sleeping(pool, *asleep, stream);
    return 0;
  }
  const LiveBlock block = find_live_block(pool, address, "free");
  check_size(block.record, bytes);
  // Giving up on the stream at the first failure could lose sight of a graph that uses the block.
  for (bool is_retry = false;; is_retry = true) {
    try {
      return Free(pool, block, stream).on(stream);
    } catch (const DeviceFailure& failure) {
      if (!is_retry) continue;
      if (is_capturing(*pool.device, stream)) throw;
      return Free(pool, block, stream).without_stream(failure);
    }
  }
}

void free_unused(PoolState& pool, Address address) {
  const std::lock_guard books(pool.books_mutex);
  if (const SleepingBlock* const asleep = find_sleeping(pool, address))
    return free_sleeping(pool, *asleep, nullptr);
  const LiveBlock block = find_live_block(pool, address, "free");
  Free(pool, block, nullptr).on_no_stream();
}

void declare_use(PoolState& pool, Address address, Stream stream) {
  const StreamId id = pool.device->identify(stream);
  const std::lock_guard books(pool.books_mutex);
  if (find_sleeping(pool, address) != nullptr) return;  // no work can have used it since
  const LiveBlock block = find_live_block(pool, address, "declare a use of");
  if (stream == any_stream()) pool.any_stream_used = true;
  const Lane* const lane = pool.lanes.find({kDefaultArena, id});
  DeclaredUses& uses = uses_of(pool, block);
  lane != nullptr && lane->promised ? uses.add_promised(stream) : add_use(pool, uses, stream, id);
}

}  // namespace jitalloc

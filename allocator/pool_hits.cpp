// Pool's two hot calls. A hit takes its lane's lock and touches nothing that other lanes use.
#include "jitalloc/allocator/paths/freeing.hpp"
#include "jitalloc/allocator/paths/miss.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"
#include "jitalloc/allocator/pool.hpp"

namespace jitalloc {
namespace {

// The key that the lane must have to serve this stream.
LaneKey key_for(PoolState& pool, const Lane& lane, ArenaId arena, Stream stream) {
  const bool trusted = lane.trusted_handle.load(std::memory_order_acquire) == handle_of(stream);
  return {arena, trusted ? lane.key.stream : pool.device->identify(stream)};
}

// `on_miss` is given the stream's own lane, if that was found.
template <class OnMiss>
void* allocate_in_lane(PoolState& pool, std::size_t bytes, Stream stream, ThreadScope scope,
                       OnMiss on_miss) {
  stream = pool.first_user(stream);
  Lane& lane = pool.lanes.cached(scope.arena, stream);
  const LaneKey key = key_for(pool, lane, scope.arena, stream);

  std::unique_lock lock(lane.mutex);
  const bool is_own = lane.key == key;
  Address address = is_own ? lane.allocate(bytes, lane.zone_for(bytes), pool.origin_in(scope)) : 0;
  const bool within_allowance = lane.live_bytes <= lane.allowance;
  lock.unlock();

  if (address == 0) [[unlikely]] {
    address = on_miss(is_own ? &lane : nullptr,
                      {bytes, stream, key.stream, scope, pool.origin_in(scope)});
    if (address == 0) return nullptr;
  } else if (!within_allowance) [[unlikely]] {
    pool.peak.share_out(pool.lanes, lane);
  }
  return pool.hand_out(address, bytes, stream);
}

// The length of the free range that the block joined, or 0 if this is no case for the lane alone.
std::size_t free_in_lane(PoolState& pool, Address address, std::size_t bytes, Stream stream) try {
  const ArenaId arena = thread_scope.arena;
  Lane& lane = pool.lanes.cached(arena, stream);
  const LaneKey key = key_for(pool, lane, arena, stream);
  const std::lock_guard lock(lane.mutex);
  if (lane.key != key) [[unlikely]]
    return 0;
  Block* const block = lane.blocks.find(address);
  if (block == nullptr || block->has_declared_uses || (bytes != block->bytes && bytes != 0))
      [[unlikely]] {
    return 0;
  }
  lane.note_use();
  const std::size_t merged = lane.put_freed(block->range(), lane.mark(stream));
  pool.forget(lane, block, stream);
  return merged;
} catch (const DeviceFailure&) {
  return 0;
}

void repay_if_due(PoolState& pool, std::size_t merged_bytes) {
  if (merged_bytes >= pool.repay_at.load(std::memory_order_relaxed)) [[unlikely]]
    repay_after_free(pool);
}

}  // namespace

[[gnu::flatten]] void* Pool::allocate(std::size_t bytes, Stream stream, ThreadScope scope) {
  PoolState& pool = *state_;
  if (!pool.device->reachable() || bytes > kLargestSize) [[unlikely]]
    refuse_at_once(open_state(), bytes, stream);
  return allocate_in_lane(pool, bytes, stream, scope, [&](Lane* own, const Request& request) {
    return allocate_slow(pool, own, request);
  });
}

void* Pool::try_allocate(std::size_t bytes, Stream stream, ThreadScope scope) {
  if (!state_->device->reachable() || bytes > kLargestSize) return nullptr;
  return allocate_in_lane(*state_, bytes, stream, scope,
                          [](Lane*, const Request&) { return Address{0}; });
}

[[gnu::flatten]] void Pool::deallocate(void* pointer, std::size_t bytes, Stream stream) {
  PoolState& pool = *state_;
  // A forked child's copy of a block is not the parent's to lose, and at exit nothing is reused.
  if (pointer == nullptr || !pool.device->reachable()) [[unlikely]]
    return;
  const auto address = reinterpret_cast<Address>(pointer);
  std::size_t merged = free_in_lane(pool, address, bytes, stream);
  if (merged == 0) [[unlikely]]
    merged = free_slow(pool, address, bytes, stream);
  repay_if_due(pool, merged);
}

[[gnu::flatten]] bool Pool::try_deallocate(void* pointer, Stream likely_stream) {
  PoolState& pool = *state_;
  if (pointer == nullptr || !pool.device->reachable()) [[unlikely]]
    return true;
  const std::size_t merged =
      free_in_lane(pool, reinterpret_cast<Address>(pointer), 0, likely_stream);
  repay_if_due(pool, merged);
  return merged != 0;
}

}  // namespace jitalloc

#include "jitalloc/allocator/paths/routing.hpp"

#include <fmt/core.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/fixed_arenas.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

CaptureRecord& open_capture(PoolState& pool, ArenaId scope, Stream stream, std::uint64_t capture) {
  const ArenaRecord* const chosen = pool.arenas.find(scope);
  Arena arena(chosen != nullptr && chosen->kind == ArenaKind::graph ? chosen->lease.lock()
                                                                    : nullptr);
  if (!arena.lease())
    arena = pool.arenas.create(ArenaKind::graph, fmt::format("graph {}", capture));
  pool.device->tie_to_graph(stream, arena.lease());
  return pool.arenas.add_capture(capture, arena.id());
}

// A trusted lane asks the driver nothing, so it must not be trusted while a capture may run.
void set_trust(Lane& lane, bool trusted) {
  const std::lock_guard lock(lane.mutex);
  if (!lane.promised) return;
  if (!trusted) lane.catch_up();
  lane.lazy = trusted;
  lane.trusted_handle.store(trusted ? handle_of(*lane.promised) : Lane::kNoHandle);
}

}  // namespace

Lane& capture_lane(PoolState& pool, ArenaId scope, Stream stream, const CapturePoint& point) {
  CaptureRecord* const known = pool.arenas.find_capture(point.capture);
  CaptureRecord& capture =
      known != nullptr ? *known : open_capture(pool, scope, stream, point.capture);
  const auto id = capture.lanes.try_emplace(token_of(stream), pool.lanes.invent_id()).first->second;
  // The stream's next ordinary call must come this way, since that is how a capture is seen to end.
  pool.lanes.uncache(kDefaultArena, stream);

  Lane& lane = pool.lanes.obtain({capture.arena, id}, LaneKind::capture, stream);
  const std::lock_guard lock(lane.mutex);
  if (!lane.last_free.nodes && lane.last_free.capture != point.capture) {
    lane.last_free = {point.capture, std::vector<void*>()};
  }
  return lane;
}

Lane& route(PoolState& pool, ArenaId arena, Stream stream, StreamId id) {
  if (arena >= kFirstSleepableArena) pool.arenas.open_sleepable(arena);
  const ArenaRecord* const chosen = pool.arenas.find(arena);
  if (chosen != nullptr && chosen->kind == ArenaKind::fixed)
    return fixed_lane(pool, arena, stream, id);
  if (id == kCapturing)
    return capture_lane(pool, arena, stream, pool.device->capture_point(stream));
  if (chosen == nullptr || chosen->kind == ArenaKind::graph) arena = kDefaultArena;
  if (id == kUnusable) return pool.lanes.settled(arena);

  pool.arenas.note_ordinary_stream(token_of(stream));
  Lane& lane = pool.lanes.obtain({arena, id}, LaneKind::stream, stream);
  pool.lanes.cache(lane, stream);
  return lane;
}

void promise_stream(PoolState& pool, Stream stream) {
  if (handle_of(stream) == kPerThreadStreamHandle || stream == any_stream()) {
    throw InvalidArgument("only a handle that means one stream in every thread can be promised");
  }
  const StreamId id = pool.device->identify(stream);
  if (id >= kFirstSpecialId) throw InvalidArgument("a stream cannot be promised during a capture");
  const std::lock_guard books(pool.books_mutex);
  Lane& lane = route(pool, kDefaultArena, stream, id);
  {
    const std::lock_guard lock(lane.mutex);
    lane.promised = stream;
  }
  set_trust(lane, pool.announced_captures == 0);
}

void announce_capture(PoolState& pool) {
  const std::lock_guard books(pool.books_mutex);
  for (Lane& lane : pool.lanes) set_trust(lane, false);
  ++pool.announced_captures;
}

void end_capture(PoolState& pool) {
  const std::lock_guard books(pool.books_mutex);
  if (pool.announced_captures == 0) throw InvalidArgument("no capture has been announced");
  if (--pool.announced_captures != 0) return;
  for (Lane& lane : pool.lanes) set_trust(lane, true);
  best_effort("fencing a capture's frees", [&] { fence_fixed_arenas(pool); });
}

}  // namespace jitalloc

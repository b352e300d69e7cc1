#include "jitalloc/allocator/lanes/lane.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {

void Lane::validate() {
  blocks.validate();
  timeline.validate();
  std::size_t bytes = 0;
  blocks.for_each([&](const Block& block) { bytes += block.bytes; });
  ensure(bytes == live_bytes, "a lane knows its live bytes");
  ensure(arena_hint.load() == key.arena, "a lane shows its arena");
  for (const Zone zone : kZones) {
    free[zone].validate();
    free[zone].for_each(1, [&](const StampedRange& range) {
      ensure(geometry.zone_of(range.start) == zone && geometry.zone_of(range.end() - 1) == zone,
             "a range lies in its zone");
      ensure(range.stamp <= timeline.newest(), "a range's stamp is on its lane's timeline");
      ensure(kind != LaneKind::spare, "a spare lane has no ranges");
    });
  }
  ensure(kind != LaneKind::spare || blocks.size() == 0, "a spare lane has no blocks");
  ensure(kind == LaneKind::stream || lazy || timeline.idle(), "only streams have work pending");
}

}  // namespace jitalloc

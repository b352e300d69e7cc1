#include "jitalloc/tools/replay/portrait.hpp"

#include <fmt/core.h>

#include <map>

#include "jitalloc/allocator/inspection/inspect.hpp"
#include "jitalloc/tools/replay/replayer.hpp"
#include "jitalloc/tools/replay/spool.hpp"

namespace jitalloc::replay {
namespace {

constexpr std::size_t kSamples = 1000;

PoolDump dump_of(const Pool& pool) {
  return std::move(inspect(std::array{&pool}, nullptr).devices.front());
}

void restore_stream_names(std::vector<Holder>& streams, const std::vector<std::uint64_t>& handles) {
  for (Holder& stream : streams) {
    if (!stream.name.starts_with("0x")) continue;
    const auto number = std::stoull(stream.name, nullptr, 16) - handle_of(Replayer::stream_for(0));
    stream.name = handles.at(number) == 0 ? "default" : fmt::format("{:#x}", handles[number]);
  }
}

}  // namespace

PoolDump portray(trace::Reader& reader) {
  const Spool trace(reader);
  Replayer replayer(std::nullopt);
  PoolDump portrait = dump_of(replayer.pool);
  std::vector<HistoryEntry> history(1);
  const std::size_t stride = trace.events / kSamples + 1;
  std::size_t played = 0;
  std::size_t live = 0;
  std::size_t highest = 0;  // since the last sample
  trace.play(trace.events, [&](const trace::Event& event) {
    replayer.play(event);
    live = event.allocates ? live + event.bytes : live - event.bytes;
    highest = std::max(highest, live);
    if (++played == trace.events_to_peak) portrait = dump_of(replayer.pool);
    if (played % stride != 0 && played != trace.events) return;
    history.push_back(
        {double(played), std::exchange(highest, live), replayer.pool.physical_bytes()});
  });
  portrait.history = std::move(history);
  portrait.peak_physical_bytes = replayer.pool.statistics().peak_physical_bytes;
  // The replay's limit, libraries and ages are not the traced program's.
  portrait.limit_bytes = portrait.physical_bytes;
  portrait.unused_bytes = 0;
  portrait.holders.libraries = portrait.holders.ages = {};
  restore_stream_names(portrait.holders.streams, reader.stream_handles());
  return portrait;
}

}  // namespace jitalloc::replay

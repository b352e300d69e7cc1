#include "jitalloc/tools/replay/replayer.hpp"

#include "jitalloc/gpu/host_device.hpp"

namespace jitalloc::replay {

// With no service thread, the result depends on the trace alone and not on the time it takes.
Replayer::Replayer(std::optional<std::size_t> limit)
    : pool(make_host_device(0, limit.value_or(1 * TiB)), {}, Upkeep::caller) {}

// The handles below these are the default streams'.
Stream Replayer::stream_for(std::size_t number) {
  return reinterpret_cast<Stream>(kPerThreadStreamHandle + 1 + number);
}

void Replayer::play(const trace::Event& event, ThreadScope scope) {
  if (event.slot == blocks_.size()) blocks_.emplace_back();
  if (event.allocates) {
    blocks_[event.slot] = pool.allocate(event.bytes, stream_for(event.stream), scope);
  } else {
    pool.deallocate(blocks_[event.slot], event.bytes, stream_for(event.stream));
  }
}

}  // namespace jitalloc::replay

#include "jitalloc/allocator/objects/stream_uses.hpp"

#include <algorithm>

#include "jitalloc/allocator/best_effort.hpp"

namespace jitalloc {

Event& StreamUses::begin(Device& device, Stream stream, StreamId id, bool writes) {
  Use* own = nullptr;
  for (Use& use : uses_) {
    if (use.id != id && (writes || use.writes)) return begin_slow(device, stream, id, writes);
    if (use.id == id && use.writes == writes) own = &use;
  }
  if (own == nullptr) return begin_slow(device, stream, id, writes);
  ++own->open;
  return *own->event;
}

Event& StreamUses::begin_slow(Device& device, Stream stream, StreamId id, bool writes) {
  for (auto use = uses_.begin(); use != uses_.end();) {
    const bool is_over = use->id != id && use->open == 0 && use->event->has_passed();
    if (!is_over && use->id != id && (writes || use->writes)) use->event->wait_on_stream(stream);
    use = is_over ? uses_.erase(use) : use + 1;
  }
  auto own = std::ranges::find_if(
      uses_, [&](const Use& use) { return use.id == id && use.writes == writes; });
  if (own == uses_.end())
    own = uses_.insert(own, {id, writes, 0, std::make_unique<Event>(device, stream)});
  ++own->open;
  return *own->event;
}

void StreamUses::end(Device& device, Event& event, Stream stream) noexcept {
  const auto record = [&] {
    if (device.reachable()) event.record(stream);
  };
  if (!insist("ending an access", record)) {
    best_effort("fencing every stream", [&] { event.record(any_stream()); });
  }
  cancel(event);
}

void StreamUses::cancel(const Event& event) noexcept {
  --std::ranges::find(uses_, &event, [](const Use& use) { return use.event.get(); })->open;
}

void StreamUses::order(Stream stream, bool after_reads) const {
  for (const Use& use : uses_) {
    if (use.writes || after_reads) use.event->wait_on_stream(stream);
  }
}

}  // namespace jitalloc

#include "jitalloc/allocator/lanes/declared_uses.hpp"

namespace jitalloc {

void DeclaredUses::add_stream(Device& device, Stream stream, StreamId id) {
  auto use = std::ranges::find(streams_, id, &Use::id);
  if (use == streams_.end()) {
    // A long-lived block may be used by any number of short-lived streams.
    std::erase_if(streams_, [](const Use& old) { return old.event->has_passed(); });
    use = streams_.insert(streams_.end(), {id, std::make_shared<Event>(device, stream)});
  }
  use->event->record(stream);
}

void DeclaredUses::add_graph(ArenaId graph) {
  if (std::ranges::find(graphs_, graph) == graphs_.end()) graphs_.push_back(graph);
}

void DeclaredUses::add_promised(Stream stream) {
  if (std::ranges::find(promised_, stream) == promised_.end()) promised_.push_back(stream);
}

void DeclaredUses::hold(WithheldRange& freed) const {
  for (const Use& use : streams_) freed.fences.push_back(use.event);
  freed.graphs.insert(freed.graphs.end(), graphs_.begin(), graphs_.end());
  freed.unnamed = freed.unnamed || unnamed_;
}

}  // namespace jitalloc

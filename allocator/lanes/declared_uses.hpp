// The streams, besides its own, on which a live block is used.
#pragma once

#include <vector>

#include "jitalloc/allocator/lanes/withheld.hpp"

namespace jitalloc {

class DeclaredUses {
 public:
  // Covers the stream's work so far. A stream declared again keeps its one event.
  void add_stream(Device& device, Stream stream, StreamId id, bool promised);
  void add_graph(ArenaId graph);
  void add_unnamed() noexcept { unnamed_ = true; }

  // These can still be named when the block is freed, so their later work is covered too.
  [[nodiscard]] std::vector<Stream> promised_streams() const;
  // Makes a freed range wait for every use.
  void hold(WithheldRange& freed) const;

 private:
  struct Use {
    StreamId id;
    std::shared_ptr<Event> event;
    std::optional<Stream> promised;
  };

  std::vector<Use> streams_;
  std::vector<ArenaId> graphs_;
  bool unnamed_ = false;
};

}  // namespace jitalloc

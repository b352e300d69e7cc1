// The streams, besides its own, on which a live block is used.
#pragma once

#include <vector>

#include "jitalloc/allocator/blocks.hpp"
#include "jitalloc/allocator/lanes/withheld.hpp"

namespace jitalloc {

class DeclaredUses {
 public:
  // Covers the stream's work so far. A stream declared again keeps its one event.
  void add_stream(Device& device, Stream stream, StreamId id);
  void add_promised(Stream stream);
  void add_graph(ArenaId graph);
  void add_unnamed() noexcept { unnamed_ = true; }

  // These can still be named when the block is freed, and only then need a record.
  [[nodiscard]] const std::vector<Stream>& promised_streams() const { return promised_; }
  [[nodiscard]] bool has_graphs() const { return !graphs_.empty(); }
  // Makes a freed range wait for every use.
  void hold(WithheldRange& freed) const;

  std::optional<SharedBlock> shared;  // with other processes

 private:
  struct Use {
    StreamId id;
    std::shared_ptr<Event> event;
  };

  std::vector<Use> streams_;
  std::vector<Stream> promised_;
  std::vector<ArenaId> graphs_;
  bool unnamed_ = false;
};

}  // namespace jitalloc

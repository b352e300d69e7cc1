// The work that streams have queued on an object's device copy. Guarded by the object's mutex.
#pragma once

#include <vector>

#include "jitalloc/gpu/event.hpp"

namespace jitalloc {

class StreamUses {
 public:
  // Orders the stream after the other streams' writes, and for a writer after their reads too.
  // Returns the event that `end` must be given. If this throws, no use has begun.
  Event& begin(Device& device, Stream stream, StreamId id, bool writes);
  // Covers the stream's work so far.
  void end(Device& device, Event& event, Stream stream) noexcept;
  // For a use that queued nothing.
  void cancel(const Event& event) noexcept;

  // These two need the object to themselves.
  void order(Stream stream, bool after_reads) const;
  void clear() noexcept { uses_.clear(); }

 private:
  struct Use {
    StreamId id;
    bool writes;
    unsigned open;  // uses that have begun and not ended
    std::unique_ptr<Event> event;
  };

  [[gnu::noinline]] Event& begin_slow(Device& device, Stream stream, StreamId id, bool writes);

  std::vector<Use> uses_;
};

}  // namespace jitalloc

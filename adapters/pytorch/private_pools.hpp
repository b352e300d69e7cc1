// One device's private pools, which hold the memory of CUDA graphs and of each MemPool.
#pragma once

#include <map>
#include <mutex>

#include "jitalloc/adapters/pytorch/release.hpp"

namespace jitalloc::pytorch {

class PrivatePools {
 public:
  using Filter = std::function<bool(cudaStream_t)>;
  // Stands for a pool that PyTorch's own allocator serves.
  static constexpr ArenaId kNative = ~ArenaId{0};

  PrivatePools(Pool& memory, DeviceIndex device) : pool_(memory), device_(device) {}

  // Counts one more user of the pool, and makes it if need be. Returns whether it is native.
  bool retain(MempoolId_t id, bool wants_native);
  void release(MempoolId_t id);
  int users_of(MempoolId_t id);
  // For a pool that is still empty.
  void hand_to_native(MempoolId_t id);
  void lend_when_short(MempoolId_t id, bool lends);

  // Between these, the pool serves the allocations that the filter accepts, and a graph may be
  // captured.
  void begin_routing(MempoolId_t id, Filter filter);
  void end_routing(MempoolId_t id);
  [[nodiscard]] bool is_routing() const { return is_routing_; }
  // The default arena, if no filter accepts the stream.
  ArenaId route(Stream stream);

  ArenaId arena_of(MempoolId_t id);
  std::map<MempoolId_t, ArenaId> own_arenas();
  std::vector<ArenaId> lenders();

 private:
  struct Entry {
    [[nodiscard]] ArenaId id() const { return arena ? arena->id() : kNative; }

    std::optional<Arena> arena;
    int users = 0;
    bool lends = false;
  };

  Entry& entry_of(MempoolId_t id);

  Pool& pool_;
  const DeviceIndex device_;
  std::recursive_mutex mutex_;
  std::map<MempoolId_t, Entry> entries_;
  std::vector<std::pair<MempoolId_t, Filter>> routes_;
  std::atomic<bool> is_routing_{false};
};

}  // namespace jitalloc::pytorch

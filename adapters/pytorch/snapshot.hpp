// A pool in the terms of PyTorch's memory snapshots, and the checkpoints of its CUDA graph trees.
#pragma once

#include <unordered_set>

#include "jitalloc/adapters/pytorch/gpu.hpp"

namespace jitalloc::pytorch {

// A segment is a run of pages. With a pool's id, only that pool's are added.
void add_to_snapshot(caching::SnapshotInfo& snapshot, Gpu& gpu, MempoolId_t only,
                     bool with_history);

// The blocks that were live in a private pool.
struct Checkpoint final : caching::AllocatorState {
  Checkpoint(Gpu& gpu, MempoolId_t pool_id);

  // Frees all that is live there now, and takes these blocks again.
  caching::CheckpointDelta restore(Gpu& gpu) const;
  [[nodiscard]] bool has_exactly(const std::unordered_set<void*>& addresses) const;

  MempoolId_t id;
  std::vector<BlockInfo> blocks;
};

}  // namespace jitalloc::pytorch

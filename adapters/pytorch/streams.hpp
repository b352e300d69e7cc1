// What PyTorch's streams may be trusted with. Those that it made itself live for ever, and capture
// only when it says so. An external one may be destroyed before its tensors are.
#pragma once

#include <mutex>
#include <unordered_map>

#include "jitalloc/adapters/pytorch/release.hpp"

namespace jitalloc::pytorch {

// Queues nothing on the stream that work there would have to wait for.
void declare_use_on(Pool& memory, void* block, CUDAStream stream);

// The streams of one device's pool.
class Streams {
 public:
  explicit Streams(Pool& memory) : pool_(memory) {}

  // Returns whether the pool now has it as promised. During a capture, that has to wait.
  bool meet(CUDAStream stream, bool may_capture);
  // For the free of a block that was allocated for `home`.
  [[nodiscard]] Stream safe_name_for(std::optional<Stream> home);

  // Covers the stream's work until the block is freed, as Tensor.record_stream promises.
  void record(void* block, CUDAStream stream, bool may_capture);
  // Just before the block is freed.
  void settle_records(void* block);

 private:
  Pool& pool_;
  std::mutex mutex_;
  std::unordered_map<Stream, bool> own_;  // and whether each is promised yet
  // Uses on streams that the pool cannot name by itself later.
  std::unordered_map<void*, std::vector<CUDAStream>> late_uses_;
};

}  // namespace jitalloc::pytorch

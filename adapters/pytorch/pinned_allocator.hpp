// PyTorch's pinned tensors, from one device's pinned pool, which every device may read.
#pragma once

#include <ATen/core/CachingHostAllocator.h>

#include "jitalloc/adapters/pytorch/release.hpp"

namespace jitalloc::pytorch {

class PinnedAllocator final : public at::HostAllocator {
 public:
  at::DataPtr allocate(std::size_t bytes) override;
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override;
  bool record_event(void* data, void* block, c10::Stream stream) override;
  void empty_cache() override;

  at::HostStats get_stats() override;
  void reset_accumulated_stats() override;
  void reset_peak_stats() override;

#if JITALLOC_TORCH_SINCE(11)
  // A graph holds each block that is recorded in its capture, so captures need no pool here.
  void begin_allocate_to_pool(MempoolId_t /*id*/,
                              std::function<bool(c10::Stream)> /*filter*/) override {}
  void end_allocate_to_pool(MempoolId_t /*id*/) override {}
  void release_pool(MempoolId_t /*id*/) override {}
#endif
};

}  // namespace jitalloc::pytorch

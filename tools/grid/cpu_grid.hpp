// CPU threads arranged as grids, blocks and warps, for running kernel code without a GPU.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "jitalloc/gpu/kernel/simt.hpp"

namespace jitalloc::kernel {

struct Meeting;

struct CpuWarp {
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<Meeting>> open;  // by key
};

// Makes the calling thread a lane of the warp while it lives. Lanes form a group only when they
// happen to arrive together, which is all that a GPU promises. It obeys a test's scheduler.
class CpuLane final : public HostThread {
 public:
  CpuLane(CpuWarp& warp, BlockName name, u32 index);
  CpuLane(const CpuLane&) = delete;
  CpuLane& operator=(const CpuLane&) = delete;
  ~CpuLane() { current = nullptr; }

  Group gather(const void* key) override;
  u64 share(Group group, u64 value) override;
  void step() override;
  void back_off() override;

 private:
  CpuWarp& warp_;
  std::shared_ptr<Meeting> meeting_;
  u32 gatherings_ = 0;
};

struct CpuGrid {
  Triple blocks;
  u32 warps = 2;  // in each block
  u32 lanes = 2;  // in each warp
  u32 resident_blocks = 2;
};

// Calls `kernel(thread's number in the grid)`. A block starts only when an earlier one has ended.
void run_on_cpu(const CpuGrid& grid, const std::function<void(u64)>& kernel);

}  // namespace jitalloc::kernel

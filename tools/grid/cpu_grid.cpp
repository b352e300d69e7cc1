#include "jitalloc/tools/grid/cpu_grid.hpp"

#include <vector>

#include "jitalloc/locking/scheduler.hpp"

namespace jitalloc::kernel {

struct Meeting {
  u32 size = 1;
  std::atomic<bool> is_closed{false};
  std::atomic<u32> arrivals{0};
  u64 value = 0;
};

CpuLane::CpuLane(CpuWarp& warp, BlockName name, u32 index) : warp_(warp) {
  block = name;
  index_in_block = index;
  current = this;
}

Group CpuLane::gather(const void* key) {
  // Waiting for company is slow, so threads that run freely do it only now and then.
  if (scheduler == nullptr && ++gatherings_ % 256 > 1) return {};
  std::unique_lock lock(warp_.mutex);
  const auto [entry, leads] = warp_.open.try_emplace(key, std::make_shared<Meeting>());
  meeting_ = entry->second;
  const u32 rank = leads ? 0 : meeting_->size++;
  lock.unlock();
  if (leads) {
    back_off();
    lock.lock();
    warp_.open.erase(key);
    meeting_->is_closed = true;
  }
  while (!meeting_->is_closed) back_off();
  return {rank, meeting_->size};
}

u64 CpuLane::share(Group group, u64 value) {
  if (group.rank == 0) meeting_->value = value;
  ++meeting_->arrivals;
  while (meeting_->arrivals != group.size) back_off();
  return meeting_->value;
}

void CpuLane::step() { interleave(); }

void CpuLane::back_off() {
  scheduler != nullptr ? pause_for(std::chrono::microseconds(20)) : std::this_thread::yield();
}

void run_on_cpu(const CpuGrid& grid, const std::function<void(u64)>& kernel) {
  static std::atomic<u64> launches{0};
  const u64 launch = ++launches;
  const u32 threads = grid.warps * grid.lanes;
  const auto run_block = [&](u64 block) {
    std::vector<CpuWarp> warps(grid.warps);
    std::vector<std::jthread> running(threads);
    for (u32 thread = 0; thread < threads; ++thread) {
      running[thread] = std::jthread([&, thread] {
        const CpuLane lane(warps[thread / grid.lanes], {launch, block},
                           thread / grid.lanes * 32 + thread % grid.lanes);
        kernel(block * threads + thread);
      });
    }
  };
  std::atomic<u64> next{0};
  std::vector<std::jthread> processors(grid.resident_blocks);
  for (std::jthread& processor : processors) {
    processor = std::jthread([&] {
      for (u64 block = next++; block < u64{grid.blocks.x} * grid.blocks.y * grid.blocks.z;
           block = next++)
        run_block(block);
    });
  }
}

}  // namespace jitalloc::kernel

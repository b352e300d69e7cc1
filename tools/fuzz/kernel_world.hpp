// What a program's threads share when they play the threads of a kernel. It is in host memory.
#pragma once

#include "jitalloc/allocator/device_heap.hpp"
#include "jitalloc/gpu/host_device.hpp"
#include "jitalloc/tools/fuzz/lease.hpp"
#include "jitalloc/tools/fuzz/oracle.hpp"
#include "jitalloc/tools/grid/cpu_grid.hpp"

namespace jitalloc::fuzz {

struct KernelWorld {
  // Once the threads have ended.
  void check();

  Pool pool{make_host_device(0, 16 * MiB), {}, Upkeep::caller};
  Stager stager{pool, {.threads = 1}};
  DeviceHeap heap{pool, stager, 512 * KiB, nullptr, 1};
  BlockMutexArray mutex{pool, stager, 1, nullptr};

  std::array<kernel::CpuWarp, kMostThreads / 2> warps;
  std::array<Slot<std::span<std::byte>>, 32> blocks;
  Oracle oracle{nullptr};
  std::atomic<std::size_t> holder{0};
};

}  // namespace jitalloc::fuzz

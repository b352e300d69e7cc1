// The kernels' heap and mutex. The program's threads are lanes, two to a warp and four to a block,
// and share the heap's one stripe.
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

kernel::CpuLane become_lane(Worker& worker) {
  const auto number = static_cast<kernel::u32>(worker.number);
  return {worker.world.kernels->warps.at(number / 2),
          {1, number / 4},
          number / 2 % 2 * 32 + number % 2};
}

// Few sizes, so that lanes meet; and long ones, so that slabs fill, empty and change hands.
bool replace_heap_block(Worker& worker, const Step& step) {
  KernelWorld& kernels = *worker.world.kernels;
  auto& slot = kernels.blocks.at(step.slot % kernels.blocks.size());
  const auto lease = slot.own();
  if (!lease) return false;
  const kernel::CpuLane lane = become_lane(worker);
  const kernel::Heap heap = kernels.heap.for_kernels();
  const auto value = static_cast<std::byte>(1 + step.slot % kernels.blocks.size());
  if (const std::span old = std::exchange(slot.value, {}); !old.empty()) {
    expect(old.front() == value && old.back() == value, "a heap block's contents did not survive");
    kernels.oracle.release(old, {});
    heap.free(old.data());
  }
  const std::size_t bytes =
      std::array<std::size_t, 8>{0, 256, 256, 8192, 20480, 20480, 65536, 100'000}.at(step.choice %
                                                                                     8);
  auto* const block = static_cast<std::byte*>(bytes != 0 ? heap.malloc(bytes) : nullptr);
  if (block == nullptr) return true;
  slot.value = {block, bytes};
  kernels.oracle.claim({slot.value});
  slot.value.front() = slot.value.back() = value;
  return true;
}

bool hold_block_mutex(Worker& worker, const Step& step) {
  KernelWorld& kernels = *worker.world.kernels;
  const kernel::CpuLane lane = become_lane(worker);
  const kernel::BlockMutex mutex = kernels.mutex.for_kernels();
  const auto stay = [&](bool alone) {
    const std::size_t own = alone ? kMostThreads + worker.number : worker.number / 4;
    kernels.holder = own;
    Worker::linger(step.choice / 4);
    expect(kernels.holder == own, "two owners held a block mutex");
    return kernel::u64{0};
  };
  if (step.choice % 4 < 2) {
    mutex.exclusively(0, [&](kernel::u32) { return stay(true); });
    return true;
  }
  if (!(step.choice % 4 == 2 ? mutex.lock(0) : mutex.try_lock(0))) return false;
  stay(false);
  mutex.unlock(0);
  return true;
}

}  // namespace

void KernelWorld::check() {
  heap.validate();
  const HeapStatistics statistics = heap.statistics();
  expect(statistics.live_blocks == oracle.totals().live_blocks,
         "the heap's count of blocks is not exact");
  expect(statistics.faults.count + mutex.faults().count == 0,
         "a right call in a kernel was reported as a mistake");
  for (auto& slot : blocks) heap.for_kernels().free(slot.value.data());
  expect(heap.for_kernels().malloc(statistics.capacity_bytes / 10 * 9) != nullptr,
         "an empty heap refused nine tenths of itself");
}

std::vector<Operation> heap_operations() {
  return {{"heap_block", "heap", 100, replace_heap_block},
          {"block_mutex", "heap", 15, hold_block_mutex}};
}

}  // namespace jitalloc::fuzz

// The host's side of what kernels use: a heap and block mutexes, in memory from a pool.
// Each call is queued on the stream, and must not run beside a kernel that uses the thing.
#pragma once

#include <vector>

#include "jitalloc/allocator/allocation.hpp"
#include "jitalloc/allocator/heap_note.hpp"
#include "jitalloc/allocator/staging/stager.hpp"
#include "jitalloc/gpu/kernel/heap.hpp"

namespace jitalloc {

struct HeapStatistics {
  std::size_t capacity_bytes = 0;  // taken from the pool
  std::size_t live_bytes = 0;      // rounded up to slots and pages
  std::size_t live_blocks = 0;
  std::size_t free_page_bytes = 0;  // in no slab, so any size can have them
  std::uint64_t mutex_acquisitions = 0;
  std::uint64_t refusals = 0;
  kernel::FaultLog faults{};
};

// The pool, the stager and the stream must outlive it.
class DeviceHeap {
 public:
  // `bytes` is from 256 KiB to 64 GiB, records included. More stripes let more warps refill at
  // once, and leave more slabs part used; by default there is one for each 64 MiB, up to 16.
  DeviceHeap(Pool& pool, Stager& stager, std::size_t bytes, Stream stream, unsigned stripes = 0);

  // It stays valid when the heap grows or is reset.
  [[nodiscard]] kernel::Heap for_kernels() const noexcept { return kernel::Heap(header()); }

  // Live blocks keep their addresses, and no block spans two growths. A heap can grow 14 times.
  void grow(std::size_t bytes);
  // Frees every block, and forgets the counts and faults.
  void reset();

  // Both wait for the stream.
  [[nodiscard]] HeapStatistics statistics() const;
  void validate() const;

 private:
  [[nodiscard]] kernel::HeapHeader* header() const noexcept {
    return static_cast<kernel::HeapHeader*>(header_.data());
  }
  void open_segment(std::size_t number, const Allocation& memory);

  Pool& pool_;
  Stager& stager_;
  Allocation header_;
  std::vector<Allocation> segments_;
  unsigned stripes_;
  std::shared_ptr<HeapNote> note_ = std::make_shared<HeapNote>();
};

class BlockMutexArray {
 public:
  BlockMutexArray(Pool& pool, Stager& stager, unsigned count, Stream stream);

  [[nodiscard]] kernel::BlockMutex for_kernels() const noexcept;
  // Waits for the stream.
  [[nodiscard]] kernel::FaultLog faults() const;

 private:
  Stager& stager_;
  unsigned count_;
  Allocation memory_;  // the locks, and then the log
};

}  // namespace jitalloc

#include "jitalloc/adapters/pytorch/pinned_allocator.hpp"

#include <c10/cuda/CUDAFunctions.h>

#include "jitalloc/adapters/pytorch/counters.hpp"
#include "jitalloc/adapters/pytorch/streams.hpp"

namespace jitalloc::pytorch {
namespace {

struct Pinned {
  explicit Pinned(int device) : pool(jitalloc::pool(pinned_for(device))) {
    for (int reader = 0; reader < c10::cuda::device_count(); ++reader) pool.enable_peer(reader);
  }

  Pool& pool;
  Counters counters{pool};
};

std::atomic<Pinned*> opened_pinned{nullptr};

// On a device that has a context already, since a new one would cost memory there.
Pinned& open_pinned() {
  static Pinned* const pinned = opened_pinned = new Pinned(
      c10::cuda::getDeviceIndexWithPrimaryContext().value_or(c10::cuda::current_device()));
  return *pinned;
}

// PyTorch records each copy that uses a block.
void delete_pinned(void* block) noexcept {
  if (block != nullptr)
    best_effort("freeing a pinned tensor",
                [block] { open_pinned().pool.deallocate_unused(block); });
}

}  // namespace

at::DataPtr PinnedAllocator::allocate(std::size_t bytes) try {
  void* const block =
      bytes == 0 ? nullptr : open_pinned().pool.allocate(bytes, nullptr, scope_for(kLibrary));
  return {block, block, delete_pinned, c10::kCPU};
} catch (const OutOfMemory& refusal) {
  C10_THROW_ERROR(OutOfMemoryError, c10::str("jitalloc: ", refusal.what(),
                                             " JITALLOC_PINNED_LIMIT sets this limit."));
}

c10::DeleterFnPtr PinnedAllocator::raw_deleter() const { return delete_pinned; }

bool PinnedAllocator::record_event(void* data, void* block, c10::Stream stream) try {
  Pinned* const pinned = opened_pinned;
  if (pinned == nullptr || !pinned->pool.contains(data)) return false;
  declare_use_on(pinned->pool, pinned->pool.contains(block) ? block : data, CUDAStream(stream));
  return true;
} catch (const InvalidArgument&) {
  return false;  // a foreign tensor over the middle of a block
}

void PinnedAllocator::empty_cache() {
  if (Pinned* const pinned = opened_pinned) pinned->pool.trim();
}

at::HostStats PinnedAllocator::get_stats() {
  at::HostStats stats;
  if (opened_pinned == nullptr) return stats;
  const Counters::Reading now = open_pinned().counters.read();
  stats.active_requests = now.blocks;
  stats.active_bytes = now.live_bytes;
  stats.allocations = now.pages;
  stats.allocated_bytes = now.physical_bytes;
  stats.num_host_alloc = now.pages.allocated;
  stats.num_host_free = now.pages.freed;
  return stats;
}

void PinnedAllocator::reset_accumulated_stats() {
  if (Pinned* const pinned = opened_pinned) pinned->counters.reset_totals();
}

void PinnedAllocator::reset_peak_stats() {
  if (Pinned* const pinned = opened_pinned) pinned->counters.reset_peaks();
}

}  // namespace jitalloc::pytorch

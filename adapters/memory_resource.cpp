#include "jitalloc/adapters/memory_resource.hpp"

#include <array>
#include <atomic>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/allocator/runtime.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

// A block that needs more than the pool's alignment keeps its true start just before itself.
void*& true_start(void* aligned) { return static_cast<void**>(aligned)[-1]; }

PoolResource* made_once(std::atomic<PoolResource*>& slot, Pool& memory) {
  if (slot == nullptr) {
    auto fresh = std::make_unique<PoolResource>(memory);
    if (PoolResource* none = nullptr; slot.compare_exchange_strong(none, fresh.get()))
      return fresh.release();
  }
  return slot;
}

}  // namespace

PoolResource::PoolResource(Pool& pool) : pool_(pool) {
  if (pool.device().is_gpu && !pool.device().is_pinned)
    throw InvalidArgument("a memory resource needs host or pinned memory");
}

void* PoolResource::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (alignment <= kAlignment) return pool_.allocate(bytes, any_stream());
  void* const block = pool_.allocate(std::min(bytes, kLargestSize) + alignment, any_stream());
  void* const aligned =
      reinterpret_cast<void*>(round_up(reinterpret_cast<Address>(block) + 1, alignment));
  true_start(aligned) = block;
  return aligned;
}

void PoolResource::do_deallocate(void* pointer, std::size_t bytes, std::size_t alignment) {
  if (!pool_.hardware().reachable()) return;  // a forked child cannot even read pinned memory
  best_effort("freeing a resource's block", [&] {
    alignment <= kAlignment
        ? pool_.deallocate(pointer, bytes, any_stream())
        : pool_.deallocate(true_start(pointer), bytes + alignment, any_stream());
  });
}

bool PoolResource::do_is_equal(const memory_resource& other) const noexcept {
  const auto* const twin = dynamic_cast<const PoolResource*>(&other);
  return twin != nullptr && &twin->pool_ == &pool_;
}

std::pmr::memory_resource* host_memory() {
  static constinit std::atomic<PoolResource*> resource;
  return made_once(resource, pool(kHostMemory));
}

std::pmr::memory_resource* pinned_memory(int device) {
  static constinit std::array<std::atomic<PoolResource*>, kMostDevices> resources{};
  Pool& memory = pool(pinned_for(device));
  return made_once(resources.at(static_cast<std::size_t>(device)), memory);
}

}  // namespace jitalloc

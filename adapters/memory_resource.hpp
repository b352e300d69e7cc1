// A pool of host or pinned memory as a std::pmr resource.
#pragma once

#include <memory_resource>

#include "jitalloc/allocator/pool.hpp"

namespace jitalloc {

// A free names no stream, so a block of pinned memory waits for all that its GPU has queued.
class PoolResource final : public std::pmr::memory_resource {
 public:
  // Throws InvalidArgument unless the host can reach the pool's memory.
  explicit PoolResource(Pool& pool);

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* pointer, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override;

  Pool& pool_;
};

// These are never destroyed, so static objects may use them.
std::pmr::memory_resource* host_memory();
std::pmr::memory_resource* pinned_memory(int device);

}  // namespace jitalloc

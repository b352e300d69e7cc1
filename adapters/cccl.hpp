// A GPU's pool as a memory resource for RMM 26.06 and later, and for CCCL 3.1 and later.
#pragma once

#include <cuda/memory_resource>
#include <cuda/stream_ref>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/allocator/runtime.hpp"

#if __has_include(<rmm/error.hpp>)
#include <rmm/error.hpp>
#endif

namespace jitalloc {

// Copies are equal, and it owns nothing. A stream's handle is passed on as it is, so code that is
// built for per-thread default streams must name cudaStreamPerThread, as RMM does.
class DeviceResource {
 public:
  explicit DeviceResource(int device)
      : pool_(&pool(device)), library_(library_named("RMM and CCCL")) {}

  // Where RMM's headers are in reach, a refusal is rmm::out_of_memory, which RAPIDS spills on.
  void* allocate(cuda::stream_ref stream, std::size_t bytes,
                 std::size_t alignment = kAlignment) const {
    if (alignment > kAlignment)
      throw InvalidArgument("a GPU's blocks are aligned to 256 bytes, and no more");
    try {
      return bytes == 0 ? nullptr : pool_->allocate(bytes, stream.get(), scope_for(library_));
    } catch (const OutOfMemory& refusal) {
#if __has_include(<rmm/error.hpp>)
      throw rmm::out_of_memory(refusal.what());
#else
      throw;
#endif
    }
  }

  void deallocate(cuda::stream_ref stream, void* block, std::size_t bytes,
                  std::size_t /*alignment*/ = kAlignment) const noexcept {
    best_effort("freeing a resource's block",
                [&] { pool_->deallocate(block, bytes, stream.get()); });
  }

  // Any stream may use such a block, so its free waits for them all.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = kAlignment) const {
    return allocate(cuda::stream_ref(any_stream()), bytes, alignment);
  }
  void deallocate_sync(void* block, std::size_t bytes,
                       std::size_t alignment = kAlignment) const noexcept {
    deallocate(cuda::stream_ref(any_stream()), block, bytes, alignment);
  }

  bool operator==(const DeviceResource&) const = default;
  friend constexpr void get_property(const DeviceResource& /*resource*/,
                                     cuda::mr::device_accessible /*property*/) noexcept {}

 private:
  Pool* pool_;
  LibraryId library_;
};

}  // namespace jitalloc

// PyTorch's presence on one GPU, and the calls that every tensor makes.
#pragma once

#include "jitalloc/adapters/pytorch/counters.hpp"
#include "jitalloc/adapters/pytorch/journal.hpp"
#include "jitalloc/adapters/pytorch/private_pools.hpp"
#include "jitalloc/adapters/pytorch/streams.hpp"

namespace jitalloc::pytorch {

struct Gpu {
  // Opens it if need be, which makes a CUDA context there. It is never closed.
  static Gpu& at(DeviceIndex device);
  // Both are null if there is no such open one.
  static Gpu* find(DeviceIndex device);
  static Gpu* owner_of(const void* pointer);
  static std::vector<Gpu*> all_open();
  // For those that are open, and those that open later.
  static void for_each_ever(const std::function<void(Gpu&)>& set_up);

  explicit Gpu(DeviceIndex device) : index(device), pool(jitalloc::pool(device)) {}

  // Null if PyTorch's own allocator must serve it. Throws c10::OutOfMemoryError.
  void* allocate(std::size_t bytes, CUDAStream stream);
  void* allocate_at(void* address, std::size_t bytes);
  void deallocate(void* block);

  const DeviceIndex index;
  Pool& pool;
  const std::size_t configured_limit = pool.limit();
  Streams streams{pool};
  PrivatePools private_pools{pool, index};
  Counters counters{pool};
  Journal journal{pool, index};
  std::vector<caching::OutOfMemoryObserver> observers;

 private:
  void* allocate_with_effort(std::size_t bytes, Stream stream, ThreadScope scope);
  void report(const void* block, bool is_allocation);
};

at::DataPtr allocate_tensor(std::size_t bytes);
// The deleter of every tensor. PyTorch's CUDA graph trees compare deleters with it.
void delete_tensor(void* block) noexcept;

inline at::DataPtr data_ptr(void* block, DeviceIndex device) {
  return {block, block, delete_tensor, c10::Device(c10::kCUDA, device)};
}

}  // namespace jitalloc::pytorch

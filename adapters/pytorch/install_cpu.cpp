// PyTorch's CPU tensors, from a pool in host memory.
#include <c10/core/CPUAllocator.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/runtime.hpp"

namespace jitalloc::pytorch {
namespace {

Pool* host_pool = nullptr;
LibraryId library = kApplication;
c10::DeleterFnPtr earlier_deleter = nullptr;

// oneDNN frees through the allocator of the moment, even what an earlier one gave it.
void delete_on_cpu(void* block) noexcept {
  if (!host_pool->contains(block)) return earlier_deleter(block);
  if (c10::memoryProfilingEnabled()) c10::profiledCPUMemoryReporter().Delete(block);
  best_effort("freeing a tensor", [block] { host_pool->deallocate(block, 0, nullptr); });
}

class CpuAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override try {
    void* const block =
        bytes == 0 ? nullptr : host_pool->allocate(bytes, nullptr, scope_for(library));
    if (c10::memoryProfilingEnabled()) c10::profiledCPUMemoryReporter().New(block, bytes);
    return {block, block, delete_on_cpu, c10::kCPU};
  } catch (const OutOfMemory& refusal) {
    c10::profiledCPUMemoryReporter().OutOfMemory(bytes);
    // Libraries that search for a batch size look for these first words.
    C10_THROW_ERROR(
        OutOfMemoryError,
        c10::str("DefaultCPUAllocator: can't allocate memory. jitalloc: ", refusal.what()));
  }

  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return delete_on_cpu; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

}  // namespace
}  // namespace jitalloc::pytorch

// Null, or why it cannot be done.
extern "C" const char* jitalloc_install() try {
  using namespace jitalloc;
  using namespace jitalloc::pytorch;
  if (host_pool != nullptr) return nullptr;
  library = library_named("PyTorch");
  earlier_deleter = c10::GetCPUAllocator()->raw_deleter();
  host_pool = &pool(device_for_cpu());
  host_pool->promise_stream(nullptr);
  c10::SetCPUAllocator(new CpuAllocator, 0);
  return nullptr;
} catch (const std::exception& error) {
  return strdup(error.what());
}

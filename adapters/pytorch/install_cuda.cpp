// The whole CUDA adapter, as one unit, since PyTorch's headers take most of the time to compile.
#include "jitalloc/adapters/pytorch/counters.cpp"
#include "jitalloc/adapters/pytorch/cuda_allocator.cpp"
#include "jitalloc/adapters/pytorch/gpu.cpp"
#include "jitalloc/adapters/pytorch/journal.cpp"
#include "jitalloc/adapters/pytorch/pinned_allocator.cpp"
#include "jitalloc/adapters/pytorch/private_pools.cpp"
#include "jitalloc/adapters/pytorch/snapshot.cpp"
#include "jitalloc/adapters/pytorch/streams.cpp"

// Null, or why it cannot be done. It starts no part of CUDA.
extern "C" const char* jitalloc_install() {
  using namespace jitalloc::pytorch;
  if (native != nullptr) return nullptr;
  caching::CUDAAllocator* const current = caching::get();
  if (current->name() != "native")
    return "PyTorch has another allocator in place. Remove the backend from "
           "PYTORCH_CUDA_ALLOC_CONF, and any call to change_current_allocator.";
  if (current->initialized())
    return "PyTorch has already started CUDA. Call jitalloc.install() before the first use of the "
           "GPU, or start the script with: jitalloc run -- python SCRIPT";
  native = current;
  auto* const ours = new CudaAllocator;
  caching::allocator.store(ours);
  // torch.accelerator looks here instead.
  c10::SetAllocator(c10::kCUDA, ours, std::numeric_limits<std::uint8_t>::max());
  at::setHostAllocator(c10::kCUDA, new PinnedAllocator);
  return nullptr;
}

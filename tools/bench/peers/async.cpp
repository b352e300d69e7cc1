// The driver's own stream-ordered pool, which is what cudaMallocAsync calls.
#include <cuda.h>

#include <limits>

namespace {

// By default it gives everything back at each synchronisation. PyTorch turns that off too.
bool keep_memory() noexcept {
  CUmemoryPool pool = nullptr;
  cuuint64_t threshold = std::numeric_limits<cuuint64_t>::max();
  return cuDeviceGetDefaultMemPool(&pool, 0) == CUDA_SUCCESS &&
         cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold) == CUDA_SUCCESS;
}

}  // namespace

extern "C" void* peer_alloc(size_t bytes, int /*device*/, CUstream stream) {
  static const bool ready = keep_memory();
  CUdeviceptr block = 0;
  return ready && cuMemAllocAsync(&block, bytes, stream) == CUDA_SUCCESS
             ? reinterpret_cast<void*>(block)
             : nullptr;
}

extern "C" void peer_free(void* pointer, size_t /*bytes*/, int /*device*/, CUstream stream) {
  cuMemFreeAsync(reinterpret_cast<CUdeviceptr>(pointer), stream);
}

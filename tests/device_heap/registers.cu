// The smallest kernels that allocate and free, for ptxas to count.
#include "jitalloc/gpu/kernel/heap.hpp"

extern "C" __global__ void allocate(jitalloc::kernel::Heap heap, std::size_t bytes, void** blocks) {
  blocks[threadIdx.x] = heap.malloc(bytes);
}

extern "C" __global__ void release(jitalloc::kernel::Heap heap, void** blocks) {
  heap.free(blocks[threadIdx.x]);
}

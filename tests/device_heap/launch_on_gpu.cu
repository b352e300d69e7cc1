#include <stdexcept>

#include "jitalloc/tests/device_heap/kernels.hpp"

namespace jitalloc::kernel::test {

const u32 kThreadsInBlock = 64;
const bool kOnGpu = true;

template <class Kernel>
__global__ void run(Kernel kernel) {
  kernel(this_block().block * blockDim.x + threadIdx.x);
}

template <class Kernel>
void launch(Triple blocks, const Kernel& kernel) {
  run<<<dim3(blocks.x, blocks.y, blocks.z), kThreadsInBlock, 0, cudaStreamPerThread>>>(kernel);
  cudaError_t result = cudaGetLastError();
  if (result == cudaSuccess) result = cudaStreamSynchronize(cudaStreamPerThread);
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

JITALLOC_INSTANTIATE_LAUNCHES

}  // namespace jitalloc::kernel::test

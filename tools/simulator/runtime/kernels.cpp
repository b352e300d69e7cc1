// Kernels take their turn on their streams, and compute nothing. Nor does cuBLAS.
#include "jitalloc/tools/simulator/runtime/runtime.hpp"

using namespace jitalloc::simulator;
using namespace jitalloc::simulator::runtime;

namespace {

struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};
thread_local Launch next_launch;

cudaError_t launch_on(cudaStream_t stream) {
  attach();
  return answer(call("cuLaunchKernel", Needs::context, [&](Machine& machine) {
    machine.streams.enqueue(machine.stream(stream), {[] { return true; }, {}});
  }));
}

}  // namespace

cudaError_t cudaLaunchKernel(const void* /*kernel*/, dim3 /*grid*/, dim3 /*block*/,
                             void** /*arguments*/, std::size_t /*shared_bytes*/,
                             cudaStream_t stream) {
  return launch_on(stream);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* /*kernel*/,
                                void** /*arguments*/) {
  return launch_on(launch->stream);
}
cudaError_t cudaFuncSetAttribute(const void* /*kernel*/, cudaFuncAttribute /*attribute*/,
                                 int /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  *attributes = {};
  attributes->maxThreadsPerBlock = 1024;
  attributes->ptxVersion = attributes->binaryVersion = 80;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* /*kernel*/,
                                                                   int /*threads*/,
                                                                   std::size_t /*shared_bytes*/,
                                                                   unsigned /*flags*/) {
  return give(blocks, 2);
}

// NOLINTBEGIN(bugprone-reserved-identifier): what nvcc's stubs call.
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  next_launch = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(next_launch.grid, next_launch.block, next_launch.shared_bytes, next_launch.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(void** kernel, void* stub) { return give(kernel, stub); }

cudaError_t __cudaLaunchKernel(void* /*kernel*/, dim3 /*grid*/, dim3 /*block*/,
                               void** /*arguments*/, std::size_t /*shared_bytes*/,
                               cudaStream_t stream) {
  return launch_on(stream);
}
// NOLINTEND(bugprone-reserved-identifier)

int cublasCreate_v2(void** handle) { return give(handle, &next_launch); }

#define DOES_NOTHING(name) \
  int name() { return 0; }
DOES_NOTHING(cublasSetStream_v2)
DOES_NOTHING(cublasSetWorkspace_v2)
DOES_NOTHING(cublasSetMathMode)
DOES_NOTHING(cublasGetMathMode)
DOES_NOTHING(cublasSetPointerMode_v2)
DOES_NOTHING(cublasGemmEx)
DOES_NOTHING(cublasSgemm_v2)
DOES_NOTHING(cublasSgemmStridedBatched)
DOES_NOTHING(cublasDestroy_v2)
}

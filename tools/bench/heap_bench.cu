// 100,000 threads allocate at once, from jitalloc's heap and from CUDA's. It needs a GPU.
#include <cstdio>
#include <stdexcept>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/report.hpp"

namespace {

using namespace jitalloc;

constexpr unsigned kThreads = 100'000;
constexpr unsigned kBlock = 256;

struct BuiltIn {
  __device__ void* malloc(std::size_t bytes) const { return ::malloc(bytes); }
  __device__ void free(void* block) const { ::free(block); }
};

template <class Heap>
__global__ void allocate_all(Heap heap, void** blocks, std::size_t bytes) {
  const unsigned thread = blockIdx.x * kBlock + threadIdx.x;
  if (thread < kThreads && bytes != 0 && (blocks[thread] = heap.malloc(bytes)) == nullptr) __trap();
}

template <class Heap>
__global__ void free_all(Heap heap, void** blocks) {
  const unsigned thread = blockIdx.x * kBlock + threadIdx.x;
  if (thread < kThreads) heap.free(blocks[thread]);
}

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class Heap>
double microseconds(Heap heap, void** blocks, std::size_t bytes) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  allocate_all<<<1, 1>>>(heap, blocks, 0);  // loads the kernel
  check(cudaEventRecord(start));
  allocate_all<<<kThreads / kBlock + 1, kBlock>>>(heap, blocks, bytes);
  check(cudaEventRecord(end));
  free_all<<<kThreads / kBlock + 1, kBlock>>>(heap, blocks);
  check(cudaDeviceSynchronize());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return 1000.0 * milliseconds;
}

}  // namespace

int main() try {
  check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2 * GiB));
  DeviceHeap heap(pool(0), stager(0), 2 * GiB, nullptr);
  const Allocation table(pool(0), kThreads * sizeof(void*), nullptr);
  auto** const blocks = static_cast<void**>(table.data());
  bench::print_heading("100,000 threads allocate on " + pool(0).device().name + ", in us");
  for (const std::size_t bytes : {16, 64, 256, 1024, 4096, 8192}) {
    heap.reset();
    for (const char* state : {", cold", ", warm"}) {
      const double ours = microseconds(heap.for_kernels(), blocks, bytes);
      const bench::Peer peer{"CUDA's malloc", microseconds(BuiltIn(), blocks, bytes)};
      bench::print_figure(format_bytes(bytes) + state, ours, peer,
                          bench::times_better(100, ours, peer));
      if (bytes == 16) bench::print_figure("  the same", ours, {}, bench::at_most(10, ours));
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "heap-bench: %s\n", error.what());
  return 1;
}

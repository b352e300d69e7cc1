// The runtime's calls about memory.
#include <cstring>

#include "jitalloc/tools/simulator/runtime/runtime.hpp"

using namespace jitalloc::simulator;
using namespace jitalloc::simulator::runtime;

namespace {

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

std::optional<int> home_of(const void* pointer) {
  const std::lock_guard lock(driver().mutex);
  return driver().machine->memory.home_of(address_of(pointer));
}

bool is_on_gpu(const void* pointer) { return home_of(pointer).value_or(kHost) != kHost; }

// Each side is reached as its own GPU would reach it, so no peer access is needed.
cudaError_t copy_between(void* to, int to_gpu, const void* from, int from_gpu, std::size_t bytes,
                         cudaStream_t stream) {
  attach();
  const Span source{address_of(from), bytes};
  const Span target{address_of(to), bytes};
  return answer(call("cuMemcpyPeerAsync", Needs::context, [&](Machine& machine) {
    const auto run = [=, &memory = machine.memory] {
      std::vector<std::byte> moving;
      for (const auto part : memory.access(source, from_gpu))
        moving.insert(moving.end(), part.begin(), part.end());
      auto next = moving.begin();
      for (const auto part : memory.access(target, to_gpu))
        std::copy_n(std::exchange(next, next + std::ssize(part)), part.size(), part.begin());
      return true;
    };
    machine.streams.enqueue(machine.stream(stream), {run, {source, target}});
  }));
}

}  // namespace

cudaError_t cudaMalloc(void** block, std::size_t bytes) {
  return forward(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(block), bytes);
}

cudaError_t cudaFree(void* block) {
  if (block == nullptr) return cudaSuccess;
  cudaDeviceSynchronize();
  return forward(cuMemFree, address_of(block));
}

cudaError_t cudaHostAlloc(void** block, std::size_t bytes, unsigned flags) {
  return forward(cuMemHostAlloc, block, bytes, flags);
}
cudaError_t cudaFreeHost(void* block) { return forward(cuMemFreeHost, block); }
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return forward(cuMemGetInfo, free, total);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const std::optional<int> home = home_of(pointer);
  *attributes = {};
  attributes->type = !home           ? cudaMemoryTypeUnregistered
                     : home == kHost ? cudaMemoryTypeHost
                                     : cudaMemoryTypeDevice;
  attributes->device = is_on_gpu(pointer) ? *home : 0;
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* block, int value, std::size_t bytes, cudaStream_t stream) {
  return forward(cuMemsetD8Async, address_of(block), value, bytes, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_gpu, const void* from, int from_gpu,
                                std::size_t bytes, cudaStream_t stream) {
  return copy_between(to, to_gpu, from, from_gpu, bytes, stream);
}

// Memory that is not pinned has been read or written by the time that this returns.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  if (is_on_gpu(to) && is_on_gpu(from))
    return copy_between(to, attach(), from, attach(), bytes, stream);
  const cudaError_t error = is_on_gpu(to)
                                ? forward(cuMemcpyHtoDAsync, address_of(to), from, bytes, stream)
                                : forward(cuMemcpyDtoHAsync, to, address_of(from), bytes, stream);
  return error != cudaSuccess || (home_of(to) && home_of(from)) ? error
                                                                : cudaStreamSynchronize(stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t error = cudaMemcpyAsync(to, from, bytes, kind, nullptr);
  return error != cudaSuccess ? error : cudaStreamSynchronize(nullptr);
}

#include "jitalloc/adapters/pytorch/cuda_allocator.hpp"

#include <c10/cuda/CUDAFunctions.h>

#include "jitalloc/allocator/sharing.hpp"

namespace jitalloc::pytorch {

void CudaAllocator::enable(bool is_enabled) {
  if (is_enabled != native->isEnabled()) complications += is_enabled ? -1 : 1;
  native->enable(is_enabled);
}

void* CudaAllocator::raw_alloc_with_stream(std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return nullptr;
  const CUDAStream current = c10::cuda::getCurrentCUDAStream();
  const DeviceIndex device = current.device_index();
  void* const block = Gpu::at(device).allocate(
      bytes,
      stream == current.stream() ? current : c10::cuda::getStreamFromExternal(stream, device));
  return block != nullptr ? block : native->raw_alloc_with_stream(bytes, stream);
}

void CudaAllocator::raw_delete(void* block) {
  Gpu* const gpu = Gpu::owner_of(block);
  gpu != nullptr ? gpu->deallocate(block) : native->raw_delete(block);
}

void CudaAllocator::recordStream(const at::DataPtr& tensor, CUDAStream stream) {
  Gpu* const gpu = tensor.get_deleter() == delete_tensor ? Gpu::owner_of(tensor.get()) : nullptr;
  gpu != nullptr ? gpu->streams.record(tensor.get(), stream, gpu->private_pools.is_routing())
                 : native->recordStream(tensor, stream);
}

void* CudaAllocator::getBaseAllocation(void* block, std::size_t* bytes) {
  Gpu* const gpu = Gpu::owner_of(block);
  if (gpu == nullptr) return native->getBaseAllocation(block, bytes);
  if (bytes != nullptr) *bytes = gpu->pool.find(block).bytes;
  return block;
}

double CudaAllocator::getMemoryFraction(DeviceIndex device) {
  const Pool& memory = Gpu::at(device).pool;
  return static_cast<double>(memory.limit()) / static_cast<double>(memory.device().capacity);
}

// A script cannot lift the limit that it was started under.
void CudaAllocator::setMemoryFraction(double fraction, DeviceIndex device) {
  native->setMemoryFraction(fraction, device);
  Gpu& gpu = Gpu::at(device);
  gpu.pool.set_limit(
      std::min(gpu.configured_limit, Size::percent(100 * fraction).of(gpu.pool.device().capacity)));
}

void CudaAllocator::emptyCache(MempoolId_t id) {
  native->emptyCache(id);
  for (Gpu* gpu : Gpu::all_open()) {
    if (gpu->pool.hardware().reachable()) gpu->pool.trim();
  }
}

// cuDNN sizes the workspace for its benchmarks by this.
void CudaAllocator::cacheInfo(DeviceIndex device, std::size_t* largest_block) {
  const std::size_t obtainable = Gpu::at(device).pool.statistics().obtainable_bytes();
  *largest_block = round_down(obtainable, Gpu::at(device).pool.device().granule);
}

void CudaAllocator::enablePeerAccess(DeviceIndex reader, DeviceIndex owner) {
  native->enablePeerAccess(reader, owner);
  Gpu::at(owner).pool.enable_peer(reader);
}

// Between devices that are not peers, only the peer form can copy mapped pages.
cudaError_t CudaAllocator::memcpyAsync(void* to, int to_device, const void* from, int from_device,
                                       std::size_t bytes, cudaStream_t stream, bool /*are_peers*/) {
  return to_device == from_device
             ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream)
             : cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, stream);
}

caching::ShareableHandle CudaAllocator::shareIpcHandle(void* block) {
  Gpu* const gpu = Gpu::owner_of(block);
  return gpu != nullptr ? caching::ShareableHandle{0, share_block(gpu->index, block)}
                        : native->shareIpcHandle(block);
}

std::shared_ptr<void> CudaAllocator::getIpcDevPtr(std::string handle) {
  return is_share_handle(handle) ? open_shared_block(c10::cuda::current_device(), handle)
                                 : native->getIpcDevPtr(std::move(handle));
}

}  // namespace jitalloc::pytorch

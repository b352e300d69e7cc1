// The null GPU's memory, and the driver calls about it.
#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "jitalloc/tools/bench/null_gpu/counts.hpp"
#include "jitalloc/tools/bench/null_gpu/null_gpu.hpp"

using namespace jitalloc::null_gpu;

namespace {

using u64 = std::uint64_t;
constexpr u64 kGranularity = 2 << 20;
constexpr u64 kAddressLimit = u64{1} << 47;

constexpr u64 round_up(u64 n, u64 to) { return (n + to - 1) / to * to; }

struct Handle {
  u64 bytes;
  u64 physical;
  int references;  // its creator, plus one per mapping
  bool on_host;
  bool released = false;

  int mappings() const { return references - !released; }
};

struct Mapping {
  u64 handle;
  u64 bytes;
  bool accessible;
  u64 serial;
};

struct Gpu {
  std::mutex mutex;
  u64 capacity = u64{140} << 30;
  u64 next_address = u64{1} << 44;
  u64 next_physical = kGranularity;
  NullCudaCounters counters{};
  std::unordered_map<u64, Handle> handles;
  std::map<u64, Mapping> mappings;
  std::map<u64, u64> reservations;  // start to end

  u64 reserve(u64 bytes, u64 alignment) {
    const u64 address = round_up(next_address, std::max(alignment, kGranularity));
    if (bytes > kAddressLimit - address) return 0;
    next_address = address + bytes + kGranularity;  // reservations are never adjacent
    return address;
  }

  bool reserved(u64 address, u64 bytes) const {
    const auto next = reservations.upper_bound(address);
    return next != reservations.begin() && address + bytes <= std::prev(next)->second;
  }

  u64 create(u64 bytes, bool on_host = false) {
    ++counters.mapping_calls;
    if (!on_host && bytes > capacity - counters.physical_bytes) return 0;
    if (!on_host) counters.physical_bytes += bytes;
    counters.peak_physical_bytes = std::max(counters.peak_physical_bytes, counters.physical_bytes);
    const u64 handle = std::exchange(next_physical, next_physical + bytes);
    handles[handle] = {bytes, handle, 1, on_host};
    return handle;
  }

  void drop(u64 handle) {
    const auto it = handles.find(handle);
    if (--it->second.references > 0) return;
    if (!it->second.on_host) counters.physical_bytes -= it->second.bytes;
    handles.erase(it);
  }

  // True when whole mappings tile [address, address + bytes) exactly.
  bool tiled(u64 address, u64 bytes) const {
    u64 at = address;
    for (auto it = mappings.find(at);
         it != mappings.end() && it->first == at && at < address + bytes; ++it)
      at += it->second.bytes;
    return bytes != 0 && at == address + bytes;
  }
};

Gpu& gpu() {
  static Gpu& instance = *new Gpu;  // outlives every allocator's exit handler
  return instance;
}

}  // namespace

void null_cuda_set_capacity(u64 bytes) { gpu().capacity = bytes; }

NullCudaCounters null_cuda_counters() {
  const std::lock_guard lock(gpu().mutex);
  NullCudaCounters counters = gpu().counters;
  counters.blocking_calls = blocking_calls;
  counters.event_calls = event_calls;
  return counters;
}

NullCudaExtent null_cuda_translate(u64 address) {
  const std::lock_guard lock(gpu().mutex);
  auto it = gpu().mappings.upper_bound(address);
  if (it == gpu().mappings.begin()) return {};
  const auto& [start, mapping] = *--it;
  const u64 offset = address - start;
  const Handle& handle = gpu().handles.at(mapping.handle);
  if (offset >= mapping.bytes || !mapping.accessible || handle.on_host) return {};
  return {handle.physical + offset, mapping.bytes - offset, mapping.serial};
}

CUresult cuMemGetAllocationGranularity(size_t* out, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  *out = kGranularity;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  const std::lock_guard lock(gpu().mutex);
  *total = gpu().capacity;
  *free = gpu().capacity - gpu().counters.physical_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* out, size_t bytes, size_t alignment, CUdeviceptr,
                             unsigned long long) {
  const std::lock_guard lock(gpu().mutex);
  *out = gpu().reserve(bytes, alignment);
  if (*out) gpu().reservations[*out] = *out + bytes;
  return *out ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAddressFree(CUdeviceptr, size_t) { return CUDA_SUCCESS; }

CUresult cuMemCreate(CUmemGenericAllocationHandle* out, size_t bytes,
                     const CUmemAllocationProp* where, unsigned long long) {
  if (bytes == 0 || bytes % kGranularity) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(gpu().mutex);
  *out = gpu().create(bytes, where->location.type != CU_MEM_LOCATION_TYPE_DEVICE);
  return *out ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  const std::lock_guard lock(gpu().mutex);
  const auto found = gpu().handles.find(handle);
  if (found == gpu().handles.end() || std::exchange(found->second.released, true))
    return CUDA_ERROR_INVALID_VALUE;
  ++gpu().counters.mapping_calls;
  gpu().drop(handle);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long) {
  const std::lock_guard lock(gpu().mutex);
  const auto found = gpu().handles.find(handle);
  if (found == gpu().handles.end() || address % kGranularity || !gpu().reserved(address, bytes))
    return CUDA_ERROR_INVALID_VALUE;
  if (offset != 0 || bytes != found->second.bytes) return CUDA_ERROR_NOT_SUPPORTED;
  const auto next = gpu().mappings.lower_bound(address + bytes);
  if (next != gpu().mappings.begin() &&
      std::prev(next)->first + std::prev(next)->second.bytes > address)
    return CUDA_ERROR_INVALID_VALUE;
  gpu().counters.mapping_calls +=
      found->second.mappings() ? 2 : 1;  // a move pays now for its unmap, however late that comes
  ++found->second.references;
  gpu().mappings[address] = {handle, bytes, false, gpu().counters.mapping_calls};
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* access,
                        size_t count) {
  const std::lock_guard lock(gpu().mutex);
  if (!gpu().tiled(address, bytes)) return CUDA_ERROR_INVALID_VALUE;
  for (auto it = gpu().mappings.find(address);
       it != gpu().mappings.end() && it->first < address + bytes; ++it) {
    ++gpu().counters.mapping_calls;
    for (size_t i = 0; i < count; ++i)
      if (access[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        it->second.accessible = access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  const std::lock_guard lock(gpu().mutex);
  if (!gpu().tiled(address, bytes)) return CUDA_ERROR_INVALID_VALUE;
  for (auto it = gpu().mappings.find(address);
       it != gpu().mappings.end() && it->first < address + bytes;) {
    if (gpu().handles.at(it->second.handle).mappings() == 1) ++gpu().counters.mapping_calls;
    gpu().drop(it->second.handle);
    it = gpu().mappings.erase(it);
  }
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* out, size_t bytes) {
  if (bytes > kAddressLimit) return CUDA_ERROR_OUT_OF_MEMORY;
  const u64 rounded = round_up(bytes, bytes < kGranularity ? 512 : kGranularity);
  const std::lock_guard lock(gpu().mutex);
  const u64 handle = gpu().create(rounded);
  if (!handle) return CUDA_ERROR_OUT_OF_MEMORY;
  *out = gpu().reserve(rounded, 0);
  gpu().mappings[*out] = {handle, rounded, true, gpu().counters.mapping_calls};
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  if (address == 0) return CUDA_SUCCESS;
  const std::lock_guard lock(gpu().mutex);
  const auto it = gpu().mappings.find(address);
  if (it == gpu().mappings.end()) return CUDA_ERROR_INVALID_VALUE;
  ++gpu().counters.mapping_calls;
  ++blocking_calls;
  gpu().drop(it->second.handle);
  gpu().mappings.erase(it);
  return CUDA_SUCCESS;
}

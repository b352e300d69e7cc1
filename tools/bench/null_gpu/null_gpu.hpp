// A GPU with no memory behind its addresses and no kernels in its streams. It stands in for
// libcuda.so.1 and libcudart.so.13, enforces a capacity and the mapping rules, and counts calls.
#pragma once

#include <cstdint>

struct NullCudaCounters {
  std::uint64_t physical_bytes;
  std::uint64_t peak_physical_bytes;
  std::uint64_t mapping_calls;   // malloc, free, create, release; map, unmap, set-access per handle
  std::uint64_t blocking_calls;  // the host waits for the device
  std::uint64_t event_calls;     // record, query, stream-wait
};

// A run of bytes that is contiguous in physical memory; `bytes` is 0 where nothing is accessible.
struct NullCudaExtent {
  std::uint64_t physical;
  std::uint64_t bytes;
  std::uint64_t mapping;  // differs once the address has been mapped anew
};

extern "C" {
void null_cuda_set_capacity(std::uint64_t bytes);
// From now on, work queued at one tick finishes `lag` ticks later, or when the host waits for it.
void null_cuda_tick(std::uint64_t lag);
NullCudaCounters null_cuda_counters();
// Stands for calls that must link and are never made, and aborts.
void null_cuda_lacks();
NullCudaExtent null_cuda_translate(std::uint64_t address);
}

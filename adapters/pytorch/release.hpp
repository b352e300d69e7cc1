// What differs between the releases of PyTorch from 2.10 on.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/headeronly/version.h>

#include "jitalloc/jitalloc.hpp"

#define JITALLOC_TORCH_SINCE(minor) (TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= (minor))

namespace jitalloc::pytorch {

namespace caching = c10::cuda::CUDACachingAllocator;
using c10::DeviceIndex;
using c10::MempoolId_t;
using c10::cuda::CUDAStream;

// PyTorch's own allocator. It stays behind ours, for pools that bring their own source of memory.
inline caching::CUDAAllocator* native = nullptr;

inline const LibraryId kLibrary = library_named("PyTorch");

// How many things need more of an allocation or a free than the pool's own call.
inline std::atomic<int> complications{0};

}  // namespace jitalloc::pytorch

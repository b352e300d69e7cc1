// jitalloc's C++ interface. Start from `jitalloc::pool(device)`; docs/using.md has the details.
#pragma once

#include "jitalloc/adapters/memory_resource.hpp"
#include "jitalloc/adapters/scopes.hpp"
#include "jitalloc/allocator/allocation.hpp"
#include "jitalloc/allocator/device_heap.hpp"
#include "jitalloc/allocator/inspection/inspect.hpp"
#include "jitalloc/allocator/runtime.hpp"
#include "jitalloc/buffers/noncopyable_buffer.hpp"
#include "jitalloc/buffers/parallel_loop.hpp"
#include "jitalloc/buffers/strided_copy.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/gpu/host_device.hpp"

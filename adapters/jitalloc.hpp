// jitalloc's C++ interface. Start from `jitalloc::pool(device)`; docs/using.md has the details.
#pragma once

#include "jitalloc/adapters/allocation.hpp"
#include "jitalloc/adapters/scopes.hpp"
#include "jitalloc/allocator/runtime.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/gpu/host_device.hpp"

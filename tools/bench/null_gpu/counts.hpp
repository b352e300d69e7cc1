// The calls that the null GPU counts.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>

namespace jitalloc::null_gpu {

extern std::atomic<std::uint64_t> blocking_calls;
// Per thread, so that counting does not serialise the callers.
extern constinit thread_local std::uint64_t event_calls;

}  // namespace jitalloc::null_gpu

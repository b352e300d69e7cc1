// How far the null GPU's work has come. All its streams share one clock.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>

namespace jitalloc::null_gpu {

extern std::atomic<std::uint64_t> blocking_calls;
// Per thread, so that counting does not serialise the callers.
extern constinit thread_local std::uint64_t event_calls;

}  // namespace jitalloc::null_gpu

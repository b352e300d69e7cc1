// Tells the living threads apart, at the cost of one register read.
#pragma once

#include <cstdint>

namespace jitalloc {

using ThreadId = std::uintptr_t;
inline constexpr ThreadId kNoThread = 0;

inline ThreadId this_thread() noexcept {
  return reinterpret_cast<ThreadId>(__builtin_thread_pointer());
}

}  // namespace jitalloc

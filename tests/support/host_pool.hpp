// Pools in host memory, for tests that need no queued work.
#pragma once

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {

inline Pool host_pool(std::size_t capacity, const Settings& settings = {}) {
  return Pool(make_host_device(0, capacity), settings, Upkeep::caller);
}

inline Stream host_stream(std::uintptr_t number) { return reinterpret_cast<Stream>(16 + number); }

}  // namespace jitalloc::test

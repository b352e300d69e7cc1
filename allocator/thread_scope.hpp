// What the calling thread has asked its allocations to carry.
#pragma once

#include <cstdint>

#include "jitalloc/allocator/tags.hpp"

namespace jitalloc {

// Unique in the process, and never reused.
using ArenaId = std::uint64_t;
inline constexpr ArenaId kDefaultArena = 0;

struct ThreadScope {
  ArenaId arena = kDefaultArena;
  TagId tag = kUntagged;
};

// Trivial and in static storage, so it is read without a call and outlives thread-local objects.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadScope thread_scope;

}  // namespace jitalloc

// What the calling thread has asked its allocations to carry.
#pragma once

#include <cstdint>
#include <utility>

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

// For the library's own allocations, which must not carry the caller's tag or arena.
class ThreadScopeChange {
 public:
  explicit ThreadScopeChange(ThreadScope scope) noexcept
      : outer_(std::exchange(thread_scope, scope)) {}
  ThreadScopeChange(const ThreadScopeChange&) = delete;
  ThreadScopeChange& operator=(const ThreadScopeChange&) = delete;
  ~ThreadScopeChange() { thread_scope = outer_; }

 private:
  ThreadScope outer_;
};

}  // namespace jitalloc

// What the calling thread has asked its allocations to carry.
#pragma once

#include <cstdint>
#include <utility>

#include "jitalloc/allocator/tags.hpp"

namespace jitalloc {

// Unique in the process, and never reused.
using ArenaId = std::uint64_t;
inline constexpr ArenaId kDefaultArena = 0;

// From here up, one for each tag. Every pool makes its own when it is first asked for.
inline constexpr ArenaId kFirstSleepableArena = ArenaId{1} << 62;

struct ThreadScope {
  ArenaId arena = kDefaultArena;
  TagId tag = kUntagged;
  LibraryId library = kApplication;
  // A refusal is then not the last word, so it is neither explained nor dumped.
  bool will_retry = false;
};

// Trivial and in static storage, so it is read without a call and outlives thread-local objects.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadScope thread_scope;

// From now on the tag's blocks share no page with others, so that all of them can sleep.
void make_sleepable(TagId tag);
// Sets this thread's tag, and returns the one that it had.
TagId swap_tag(TagId tag) noexcept;

// This thread's, for an allocation that a library makes on its behalf.
inline ThreadScope scope_for(LibraryId library) noexcept {
  ThreadScope scope = thread_scope;
  scope.library = library;
  return scope;
}

// For jitalloc's own allocations.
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

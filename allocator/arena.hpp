// Arenas keep pages apart from the default pool. Only empty pages enter one, and when its last
// holder lets go, all that it has passes back.
#pragma once

#include <memory>

#include "jitalloc/allocator/thread_scope.hpp"

namespace jitalloc {

enum class ArenaKind {
  // Serves the ordinary allocations of threads in its scope. A reservation is one of these.
  exclusive,
  // Serves captures. Each capture gets its own, unless its thread is in the scope of one.
  graph,
  // Serves both. Its pages never move, and each stream reuses only its own frees, in a capture or
  // not. So later work on a stream may overwrite what a graph that was captured on it writes.
  fixed,
  // Serves a sleepable tag. Its idle pages go back to the default arena.
  sleepable,
};

// Keeps an arena open. Copies share it, and so do the graphs that were captured into it.
// It may outlive its pool, and the arena's live blocks may outlive it.
class Arena {
 public:
  Arena() = default;
  explicit Arena(std::shared_ptr<ArenaId> lease) : lease_(std::move(lease)) {}

  [[nodiscard]] ArenaId id() const noexcept { return lease_ ? *lease_ : kDefaultArena; }
  [[nodiscard]] const std::shared_ptr<ArenaId>& lease() const noexcept { return lease_; }

 private:
  std::shared_ptr<ArenaId> lease_;
};

}  // namespace jitalloc

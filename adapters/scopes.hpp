// Scopes that change how allocations are made, and undo that when they end.
#pragma once

#include <utility>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/pool.hpp"

namespace jitalloc {

// This thread's allocations carry the tag.
class [[nodiscard]] TagScope {
 public:
  explicit TagScope(TagId tag) noexcept : outer_(swap_tag(tag)) {}
  explicit TagScope(std::string_view name) : TagScope(tag_named(name)) {}
  TagScope(const TagScope&) = delete;
  TagScope& operator=(const TagScope&) = delete;
  ~TagScope() { swap_tag(outer_); }

 private:
  TagId outer_;
};

// This thread's allocations from the arena's pool come from the arena.
class [[nodiscard]] ArenaScope {
 public:
  explicit ArenaScope(Arena arena) noexcept
      : arena_(std::move(arena)), outer_(std::exchange(thread_scope.arena, arena_.id())) {}
  ArenaScope(const ArenaScope&) = delete;
  ArenaScope& operator=(const ArenaScope&) = delete;
  ~ArenaScope() { thread_scope.arena = outer_; }

 private:
  Arena arena_;
  ArenaId outer_;
};

// Promised streams may capture graphs.
class [[nodiscard]] CaptureScope {
 public:
  explicit CaptureScope(Pool& pool) : pool_(pool) { pool_.announce_capture(); }
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;
  ~CaptureScope() {
    best_effort("ending a capture", [this] { pool_.end_capture(); });
  }

 private:
  Pool& pool_;
};

}  // namespace jitalloc

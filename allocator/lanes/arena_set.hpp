// A pool's open arenas, and the captures that use them. Guarded by the pool's books lock.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "jitalloc/allocator/arena.hpp"
#include "jitalloc/gpu/stream.hpp"

namespace jitalloc {

struct ArenaRecord {
  ArenaKind kind;
  std::string name;
  std::weak_ptr<ArenaId> lease;
  std::uint64_t newest_capture = 0;
  std::map<std::uintptr_t, StreamId> lanes;  // of a fixed arena, by stream token
};

struct CaptureRecord {
  ArenaId arena = kDefaultArena;
  std::map<std::uintptr_t, StreamId> lanes;  // by stream token
  // The driver does not say when a capture ends. It has once one of its streams is ordinary.
  bool may_be_open = true;
};

class ArenaSet {
 public:
  Arena create(ArenaKind kind, std::string name);
  ArenaRecord* find(ArenaId arena);
  // Makes a sleepable tag's arena, unless it is there. Nothing ever ends it.
  void open_sleepable(ArenaId arena);
  // The arena if it is still here, and otherwise the default one, which inherited from it.
  [[nodiscard]] ArenaId or_heir(ArenaId arena) const {
    return arenas_.contains(arena) ? arena : kDefaultArena;
  }
  // Those that nobody holds any more.
  [[nodiscard]] std::vector<ArenaId> ended() const;
  void erase(ArenaId arena) noexcept;

  CaptureRecord* find_capture(std::uint64_t capture);
  CaptureRecord& add_capture(std::uint64_t capture, ArenaId arena);
  void note_ordinary_stream(std::uintptr_t token) noexcept;
  [[nodiscard]] bool capture_may_be_open() const noexcept;

  [[nodiscard]] const std::map<ArenaId, ArenaRecord>& all() const { return arenas_; }

 private:
  std::map<ArenaId, ArenaRecord> arenas_;
  std::map<std::uint64_t, CaptureRecord> captures_;
};

}  // namespace jitalloc

#include "jitalloc/allocator/lanes/arena_set.hpp"

#include <algorithm>
#include <atomic>

namespace jitalloc {
namespace {

std::atomic<ArenaId> next_arena{kDefaultArena + 1};

template <class Map>
typename Map::mapped_type* find_in(Map& map, typename Map::key_type key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

Arena ArenaSet::create(ArenaKind kind, std::string name) {
  check_name(name);
  Arena arena(std::make_shared<ArenaId>(next_arena++));
  arenas_.emplace(arena.id(), ArenaRecord{kind, std::move(name), arena.lease()});
  return arena;
}

void ArenaSet::open_sleepable(ArenaId arena) {
  if (!arenas_.contains(arena))
    arenas_.emplace(
        arena, ArenaRecord{ArenaKind::sleepable, name_of_tag(TagId(arena - kFirstSleepableArena))});
}

ArenaRecord* ArenaSet::find(ArenaId arena) { return find_in(arenas_, arena); }

std::vector<ArenaId> ArenaSet::ended() const {
  std::vector<ArenaId> ids;
  for (const auto& [id, arena] : arenas_) {
    if (arena.lease.expired() && arena.kind != ArenaKind::sleepable) ids.push_back(id);
  }
  return ids;
}

void ArenaSet::erase(ArenaId arena) noexcept {
  arenas_.erase(arena);
  std::erase_if(captures_, [&](const auto& entry) { return entry.second.arena == arena; });
}

CaptureRecord* ArenaSet::find_capture(std::uint64_t capture) { return find_in(captures_, capture); }

CaptureRecord& ArenaSet::add_capture(std::uint64_t capture, ArenaId arena) {
  CaptureRecord& record = captures_[capture];
  record.arena = arena;
  arenas_.at(arena).newest_capture = capture;
  return record;
}

void ArenaSet::note_ordinary_stream(std::uintptr_t token) noexcept {
  for (auto& [id, capture] : captures_) {
    if (capture.may_be_open && capture.lanes.contains(token)) capture.may_be_open = false;
  }
}

bool ArenaSet::capture_may_be_open() const noexcept {
  return std::ranges::any_of(captures_, [](const auto& entry) { return entry.second.may_be_open; });
}

}  // namespace jitalloc

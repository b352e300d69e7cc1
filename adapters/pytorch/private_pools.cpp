#include "jitalloc/adapters/pytorch/private_pools.hpp"

namespace jitalloc::pytorch {

PrivatePools::Entry& PrivatePools::entry_of(MempoolId_t id) {
  const auto entry = entries_.find(id);
  TORCH_CHECK(entry != entries_.end(), "there is no memory pool (", id.first, ", ", id.second, ")");
  return entry->second;
}

bool PrivatePools::retain(MempoolId_t id, bool wants_native) {
  const std::lock_guard lock(mutex_);
  if (!entries_.contains(id) && !wants_native) {
    Arena arena = pool_.create_arena(ArenaKind::fixed,
                                     c10::str("PyTorch pool (", id.first, ", ", id.second, ")"));
    entries_[id].arena = std::move(arena);
  }
  ++entries_[id].users;
  return !entries_[id].arena;
}

void PrivatePools::release(MempoolId_t id) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entry_of(id);
  if (!entry.arena) native->releasePool(device_, id);
  if (--entry.users == 0) entries_.erase(id);
}

int PrivatePools::users_of(MempoolId_t id) {
  const std::lock_guard lock(mutex_);
  return entries_.contains(id) ? entries_[id].users : 0;
}

void PrivatePools::hand_to_native(MempoolId_t id) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entry_of(id);
  for (int user = 0; entry.arena && user < entry.users; ++user)
    native->createOrIncrefPool(device_, id);
  entry.arena.reset();
}

void PrivatePools::lend_when_short(MempoolId_t id, bool lends) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(id)) entries_[id].lends = lends;
}

void PrivatePools::begin_routing(MempoolId_t id, Filter filter) {
  const std::lock_guard lock(mutex_);
  pool_.announce_capture();
  if (retain(id, false)) native->beginAllocateToPool(device_, id, filter);
  routes_.emplace_back(id, std::move(filter));
  is_routing_ = true;
  ++complications;
}

void PrivatePools::end_routing(MempoolId_t id) {
  const std::lock_guard lock(mutex_);
  const auto route = std::find_if(routes_.rbegin(), routes_.rend(),
                                  [&](const auto& one) { return one.first == id; });
  TORCH_CHECK(route != routes_.rend(), "endAllocatePool: not currently recording to mempool_id");
  routes_.erase(std::next(route).base());
  is_routing_ = !routes_.empty();
  --complications;
  pool_.end_capture();
  if (arena_of(id) == kNative) native->endAllocateToPool(device_, id);
}

ArenaId PrivatePools::route(Stream stream) {
  const std::lock_guard lock(mutex_);
  const auto newest = std::find_if(routes_.rbegin(), routes_.rend(),
                                   [&](const auto& route) { return route.second(stream); });
  return newest != routes_.rend() ? arena_of(newest->first) : kDefaultArena;
}

ArenaId PrivatePools::arena_of(MempoolId_t id) {
  const std::lock_guard lock(mutex_);
  return entry_of(id).id();
}

std::map<MempoolId_t, ArenaId> PrivatePools::own_arenas() {
  const std::lock_guard lock(mutex_);
  std::map<MempoolId_t, ArenaId> arenas;
  for (const auto& [id, entry] : entries_) {
    if (entry.arena) arenas[id] = entry.id();
  }
  return arenas;
}

std::vector<ArenaId> PrivatePools::lenders() {
  const std::lock_guard lock(mutex_);
  std::vector<ArenaId> arenas;
  for (const auto& [id, entry] : entries_) {
    if (entry.arena && entry.lends) arenas.push_back(entry.id());
  }
  return arenas;
}

}  // namespace jitalloc::pytorch

#include "jitalloc/locking/hierarchy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "jitalloc/config/error.hpp"
#include "jitalloc/locking/hierarchy/contest.hpp"
#include "jitalloc/locking/hierarchy/few.hpp"
#include "jitalloc/locking/stable_table.hpp"

namespace jitalloc {

struct LockHierarchy::State {
  [[nodiscard]] Lockable& lockable_of(ObjectId object) const {
    Lockable* const found = objects.find(index_of(object));
    if (found == nullptr || object == ObjectId{}) [[unlikely]]
      refuse_stale(object);
    return *found;
  }

  GlobalLock global;
  StableTable<Lockable> objects;
  Lockable externals;

  Mutex roster{"object roster"};
  std::uint32_t indices = 0;
  std::deque<ObjectId> detached;
};

std::string LockRequest::to_string() const {
  constexpr std::array kLevels{"global", "object", "shape", "externals"};
  std::string text = fmt::format("the {} {} lock", kLevels.at(static_cast<std::size_t>(level)),
                                 mode == LockMode::read ? "read" : "write");
  if (level == LockLevel::object || level == LockLevel::shape)
    text += fmt::format(" of object {}", index_of(object));
  return view != nullptr ? text + " on " + view->to_string() : text;
}

void LockGuard::release() noexcept {
  ThreadLocks& thread = *std::exchange(thread_, nullptr);
  if (claim_ != nullptr) {
    if (thread.claims.back() != claim_) [[unlikely]]
      *std::ranges::find(thread.claims, claim_) = thread.claims.back();
    thread.claims.pop_back();
    Doorbell& doorbell = claim_->lockable->doorbell;
    claim_->state.store(LockClaim::State::vacant, std::memory_order_release);
    doorbell.ring();
  }
  is_global_write_ ? thread.global.unlock_write(thread) : thread.global.unlock_read(thread);
}

LockHierarchy::LockHierarchy() : state_(std::make_unique<State>()) {}

LockHierarchy::~LockHierarchy() = default;

ObjectId LockHierarchy::attach() {
  constexpr std::uint64_t kOneGeneration = std::uint64_t{1} << 32;
  const std::lock_guard roster(state_->roster);
  auto& detached = state_->detached;
  // One that is still held goes to the back, so that it delays no other.
  for (std::size_t looks = std::min<std::size_t>(detached.size(), 2); looks != 0; --looks) {
    Lockable& lockable = state_->lockable_of(detached.front());
    const std::lock_guard lock(lockable.mutex);
    const bool is_free = lockable.is_unclaimed();
    const std::uint64_t next = static_cast<std::uint64_t>(detached.front()) + kOneGeneration;
    if (!is_free) detached.push_back(detached.front());
    detached.pop_front();
    if (is_free && next >= kOneGeneration) return lockable.id = ObjectId{next};
  }
  if (state_->indices == StableTable<Lockable>::kMostEntries)
    throw InvalidArgument(fmt::format("there may be {} objects at a time", state_->indices));
  Lockable& lockable = state_->objects.obtain(state_->indices);
  const std::lock_guard lock(lockable.mutex);
  return lockable.id = ObjectId{kOneGeneration + state_->indices++};
}

void LockHierarchy::detach(ObjectId object) {
  Lockable& lockable = state_->lockable_of(object);
  const std::lock_guard roster(state_->roster);
  const std::lock_guard lock(lockable.mutex);
  if (lockable.id != object) refuse_stale(object);
  state_->detached.push_back(object);
  lockable.id = {};
  lockable.doorbell.ring();
}

LockGuard LockHierarchy::lock_globally(ThreadLocks& thread, LockMode mode, Deadline deadline) {
  LockGuard guard;
  guard.is_global_write_ = mode == LockMode::write;
  if (guard.is_global_write_ && thread.reads != 0 && thread.writes == 0) [[unlikely]] {
    if (deadline == kAtOnce) return guard;
    refuse_order(
        LockRequest::global(mode),
        thread.claims.empty() ? LockRequest::global(LockMode::read) : thread.claims.back()->request,
        "a read lock cannot be upgraded, and every lock implies a global read");
  }
  if (guard.is_global_write_ ? state_->global.lock_write(thread, deadline)
                             : state_->global.lock_read(thread, deadline))
    guard.thread_ = &thread;
  return guard;
}

[[gnu::flatten]] LockGuard LockHierarchy::lock(const LockRequest& request, Deadline deadline) {
  ThreadLocks& thread = state_->global.own_record();
  const bool is_global = request.level == LockLevel::global;
  LockGuard guard = lock_globally(thread, is_global ? request.mode : LockMode::read, deadline);
  if (is_global || !guard) return guard;

  Lockable& lockable = request.level == LockLevel::externals ? state_->externals
                                                             : state_->lockable_of(request.object);
  if (thread.claims.size() == thread.claims.capacity()) [[unlikely]]
    thread.claims.reserve(2 * thread.claims.size() + 8);
  std::unique_lock lock(lockable.mutex);
  if (lockable.id != request.object) [[unlikely]]
    refuse_stale(request.object);
  LockClaim& claim = lockable.fill_claim(request, thread);
  if (thread.claims.empty() && !lockable.first.next) [[likely]] {
    claim.state.store(LockClaim::State::held, std::memory_order_relaxed);
  } else if (!contend(thread, claim, lock, deadline)) {
    guard.unlock();
    return guard;
  }
  thread.claims.push_back(guard.claim_ = &claim);
  return guard;
}

// Waiting for one view of an object while holding another could deadlock. So it waits for one,
// tries the rest, and if one of those is busy, lets go and waits for that instead.
bool LockHierarchy::lock_one_object(std::span<const LockRequest*> group, const LockRequest* first,
                                    std::span<LockGuard> guards, Deadline deadline) {
  const auto guard_of = [&](const LockRequest* request) -> LockGuard& {
    return guards[static_cast<std::size_t>(request - first)];
  };
  for (const LockRequest* awaited = group.front();;) {
    if (!(guard_of(awaited) = lock(*awaited, deadline))) return false;
    // The group's writes come first, and a read must not be held before them.
    if (awaited->mode == LockMode::read && awaited != group.front()) guard_of(awaited).unlock();
    const auto busy = std::ranges::find_if(group, [&](const LockRequest* request) {
      return !guard_of(request) && !(guard_of(request) = try_lock(*request));
    });
    if (busy == group.end()) return true;
    for (const LockRequest* request : group) guard_of(request).unlock();
    if (time_now() >= deadline) return false;
    awaited = *busy;
  }
}

bool LockHierarchy::lock_all(std::span<const LockRequest> requests, std::span<LockGuard> guards,
                             Deadline deadline) {
  if (guards.size() != requests.size()) throw InvalidArgument("each request needs a guard");
  const auto target = [](const LockRequest* request) {
    return std::tuple(request->level != LockLevel::global, request->level == LockLevel::externals,
                      index_of(request->object));
  };
  Few<const LockRequest*> order;
  for (const LockRequest& request : requests) order.push_back(&request);
  std::ranges::sort(order, {}, [&](const LockRequest* request) {
    return std::tuple(target(request), request->mode == LockMode::read, request->level, request);
  });
  Few<LockGuard> taken(requests.size());
  for (auto group = order.begin(); group != order.end();) {
    const auto end = std::ranges::upper_bound(group, order.end(), target(*group), {}, target);
    if (!lock_one_object({&*group, static_cast<std::size_t>(end - group)}, requests.data(),
                         {taken.data(), taken.size()}, deadline))
      return false;
    group = end;
  }
  std::ranges::move(taken, guards.begin());
  return true;
}

bool LockHierarchy::holds_an_object() { return !state_->global.own_record().claims.empty(); }

void LockHierarchy::note_waiting(bool waits) { state_->global.own_record().waits = waits; }

bool LockHierarchy::another_holder_exists() { return state_->global.has_another_reader(true); }

bool LockHierarchy::another_holder_runs() { return state_->global.has_another_reader(false); }

std::vector<LockUse> LockHierarchy::uses(Deadline deadline, std::size_t most) const {
  std::vector<LockUse> uses;
  const auto add_claims = [&](Lockable& lockable) {
    const std::unique_lock lock(lockable.mutex, deadline);
    for (const LockClaim* claim = &lockable.first; lock && claim != nullptr;
         claim = claim->next.get()) {
      if (claim->is(LockClaim::State::vacant) || uses.size() == most) continue;
      uses.push_back(
          {claim->request.to_string(), claim->owner->id, claim->is(LockClaim::State::waiting)});
    }
  };
  add_claims(state_->externals);
  for (std::uint32_t index = 0; Lockable* const object = state_->objects.find(index); ++index)
    add_claims(*object);
  const ThreadId writer = state_->global.writer();
  const std::vector<ThreadId> readers = state_->global.readers();
  for (const ThreadId reader : readers) {
    if (reader != writer && std::ranges::find(uses, reader, &LockUse::thread) == uses.end())
      uses.push_back({LockRequest::global(LockMode::read).to_string(), reader});
  }
  if (writer != kNoThread) {
    const bool waits =
        std::ranges::any_of(readers, [&](ThreadId reader) { return reader != writer; });
    uses.push_back({LockRequest::global(LockMode::write).to_string(), writer, waits});
  }
  return uses;
}

void LockHierarchy::validate() const {
  const std::lock_guard roster(state_->roster);
  for (std::uint32_t index = 0; index <= state_->indices; ++index) {
    Lockable& lockable = index < state_->indices ? *state_->objects.find(index) : state_->externals;
    const std::lock_guard lock(lockable.mutex);
    lockable.validate();
  }
}

}  // namespace jitalloc

#include "jitalloc/locking/hierarchy/contest.hpp"

#include <fmt/format.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

std::pair<std::uint64_t, LockLevel> place_in_order(const LockRequest& request) {
  return {request.level == LockLevel::externals ? ~std::uint64_t{0} : index_of(request.object),
          request.level};
}

// How a claim stands to the locks that its thread holds already.
struct Standing {
  Standing(const ThreadLocks& thread, const LockClaim& claim) {
    for (const LockClaim* held : thread.claims) {
      const bool is_same = held->lockable == claim.lockable;
      holds_same = holds_same || is_same;
      if (place_in_order(held->request) >= place_in_order(claim.request) &&
          (later == nullptr || !is_same))
        later = held;
    }
  }

  const LockClaim* later = nullptr;  // a held lock that should have come after it
  bool holds_same = false;           // those in the queue may then be waiting for this thread
};

bool wait_for_turn(ThreadLocks& thread, LockClaim& claim, bool keeps_to_queue,
                   bool only_behind_brief, Deadline deadline) {
  Lockable& lockable = *claim.lockable;
  const Waiting waiting(thread);
  const WaitNotice notice(claim.request.level == LockLevel::externals ? "the externals lock"
                                                                      : "an object's lock");
  lockable.doorbell.wait_until(deadline, [&] {
    const std::lock_guard lock(lockable.mutex);
    if (lockable.id != claim.request.object) return true;
    const LockClaim* const obstacle = lockable.obstacle(claim, keeps_to_queue);
    if (obstacle == nullptr) {
      claim.state = LockClaim::State::held;
      return true;
    }
    notice.behind(obstacle->owner->id);
    return only_behind_brief && !obstacle->request.is_brief;
  });
  return claim.is(LockClaim::State::held);
}

}  // namespace

void refuse_order(const LockRequest& wanted, const LockRequest& held, const char* rule) {
  throw LockOrderError(fmt::format("cannot take {} while holding {}: {}", wanted.to_string(),
                                   held.to_string(), rule));
}

void refuse_stale(ObjectId object) {
  throw InvalidArgument(fmt::format("the handle {:#x} is stale, or was never an object's",
                                    static_cast<std::uint64_t>(object)));
}

bool contend(ThreadLocks& thread, LockClaim& claim, std::unique_lock<Mutex>& lock,
             Deadline deadline) {
  Lockable& lockable = *claim.lockable;
  const LockRequest& request = claim.request;
  const Standing standing(thread, claim);
  const bool is_try = deadline == kAtOnce;
  const LockClaim* const later = is_try ? nullptr : standing.later;
  if (later != nullptr && !standing.holds_same) {
    if (later->request.level == LockLevel::externals)
      refuse_order(request, later->request, "the externals lock comes last");
    if (request.level == LockLevel::object && !request.is_brief)
      refuse_order(request, later->request, "objects are locked in the order of their ids");
  }

  const bool keeps_to_queue = later == nullptr && !standing.holds_same;
  claim.ticket = ++lockable.last_ticket;
  const LockClaim* const obstacle = lockable.obstacle(claim, keeps_to_queue);
  if (obstacle == nullptr) {
    claim.state.store(LockClaim::State::held, std::memory_order_relaxed);
    return true;
  }
  if (is_try) return false;
  if (obstacle->owner == &thread)
    refuse_order(request, obstacle->request, "a read lock cannot be upgraded");

  claim.state = LockClaim::State::waiting;
  lock.unlock();
  if (wait_for_turn(thread, claim, keeps_to_queue, later != nullptr, deadline)) return true;
  lock.lock();
  claim.state = LockClaim::State::vacant;
  lockable.doorbell.ring();
  if (lockable.id != request.object) refuse_stale(request.object);
  if (later != nullptr && time_now() < deadline) {
    refuse_order(request, later->request,
                 "it is out of order and another thread is in the way, so waiting could deadlock; "
                 "take both in one call");
  }
  return false;
}

}  // namespace jitalloc

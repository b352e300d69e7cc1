#include "jitalloc/locking/hierarchy/lockable.hpp"

#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

bool excludes_all(const LockRequest& request) {
  return request.level != LockLevel::shape && request.mode == LockMode::write;
}

// A thread's own write lets it take any lock within it again.
bool admits(const LockRequest& own, const LockRequest& wanted) {
  return own.mode == LockMode::write && (excludes_all(own) || !excludes_all(wanted));
}

}  // namespace

bool conflict(const LockRequest& one, const LockRequest& other) {
  if (excludes_all(one) || excludes_all(other)) return true;
  if (one.level != LockLevel::shape || other.level != LockLevel::shape) return false;
  if (one.mode == LockMode::read && other.mode == LockMode::read) return false;
  return one.view == nullptr || other.view == nullptr || overlap(*one.view, *other.view);
}

LockClaim& Lockable::vacant_claim_slow() {
  LockClaim* claim = &first;
  for (; !claim->is(LockClaim::State::vacant); claim = claim->next.get()) {
    if (!claim->next) claim->next = std::make_unique<LockClaim>();
  }
  return *claim;
}

const LockClaim* Lockable::obstacle(const LockClaim& claim, bool keeps_to_queue) const {
  const LockClaim* found = nullptr;
  for (const LockClaim* other = &first; other != nullptr; other = other->next.get()) {
    const bool is_ahead =
        keeps_to_queue && other->is(LockClaim::State::waiting) && other->ticket < claim.ticket;
    if (other == &claim || !(is_ahead || other->is(LockClaim::State::held)) ||
        !conflict(other->request, claim.request))
      continue;
    if (other->owner != claim.owner) {
      if (found == nullptr || found->request.is_brief) found = other;
    } else if (!admits(other->request, claim.request)) {
      return other;
    }
  }
  return found;
}

bool Lockable::is_unclaimed() const {
  const LockClaim* claim = &first;
  while (claim != nullptr && claim->is(LockClaim::State::vacant)) claim = claim->next.get();
  return claim == nullptr;
}

void Lockable::validate() const {
  for (const LockClaim* one = &first; one != nullptr; one = one->next.get()) {
    for (const LockClaim* other = one->next.get(); other != nullptr; other = other->next.get()) {
      const bool both_held = one->is(LockClaim::State::held) && other->is(LockClaim::State::held);
      ensure(!both_held || one->owner == other->owner || !conflict(one->request, other->request),
             "locks that conflict are never held together");
    }
  }
}

}  // namespace jitalloc

// One object, or the externals, with every claim on it. Taking a lock takes this mutex once, and
// releasing it is one store. Neither a Lockable nor a claim is freed while the hierarchy lives.
#pragma once

#include "jitalloc/locking/hierarchy.hpp"
#include "jitalloc/locking/hierarchy/global_lock.hpp"

namespace jitalloc {

struct Lockable;

struct LockClaim {
  enum class State : std::uint8_t { vacant, waiting, held };

  [[nodiscard]] bool is(State wanted) const noexcept {
    return state.load(std::memory_order_acquire) == wanted;
  }

  std::atomic<State> state{State::vacant};
  LockRequest request;  // its view points at the copy below
  const ThreadLocks* owner = nullptr;
  Lockable* lockable = nullptr;
  std::unique_ptr<LockClaim> next;
  std::unique_ptr<Shape> view;
  std::uint64_t ticket = 0;  // orders the waiters
};

bool conflict(const LockRequest& one, const LockRequest& other);

struct alignas(kCacheLine) Lockable {
  // The mutex is held in all of these.

  // The claim is still vacant.
  LockClaim& fill_claim(const LockRequest& request, const ThreadLocks& owner) {
    LockClaim& claim = first.is(LockClaim::State::vacant) ? first : vacant_claim_slow();
    claim.request = request;
    claim.owner = &owner;
    claim.lockable = this;
    if (request.view == nullptr) return claim;
    if (!claim.view) [[unlikely]]
      claim.view = std::make_unique<Shape>();
    claim.request.view = &(*claim.view = *request.view);
    return claim;
  }

  // What keeps the claim from being held, if anything does. The caller's own come first.
  [[nodiscard]] const LockClaim* obstacle(const LockClaim& claim, bool keeps_to_queue) const;
  [[nodiscard]] bool is_unclaimed() const;
  void validate() const;

  Mutex mutex{"object"};
  ObjectId id{};  // 0 once it is detached
  Doorbell doorbell;
  LockClaim first;
  std::uint64_t last_ticket = 0;

 private:
  [[gnu::noinline]] LockClaim& vacant_claim_slow();
};

}  // namespace jitalloc

// Taking a lock when the thread holds others, or its object has other claims.
#pragma once

#include <mutex>

#include "jitalloc/locking/hierarchy/lockable.hpp"

namespace jitalloc {

// The claim is filled, and its Lockable is locked. Returns whether it is now held.
[[gnu::noinline]] bool contend(ThreadLocks& thread, LockClaim& claim, std::unique_lock<Mutex>& lock,
                               Deadline deadline);

[[gnu::noinline]] [[noreturn]] void refuse_order(const LockRequest& wanted, const LockRequest& held,
                                                 const char* rule);
[[gnu::noinline]] [[noreturn]] void refuse_stale(ObjectId object);

}  // namespace jitalloc

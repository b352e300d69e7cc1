// An array of locks in device memory. Memory that is all zeros is an array of free locks.
//
// A lock is owned either by a whole block, whose threads all get in, or exclusively by one thread.
// Taking one acquires and releasing one releases, at device scope. There is no queue, so a block
// that is not resident yet never holds anyone up.
#pragma once

#include "jitalloc/gpu/kernel/faults.hpp"

namespace jitalloc::kernel {

struct alignas(32) Lock {
  static constexpr u32 kExclusive = ~0U;
  static constexpr u32 kChanging = kExclusive - 1;

  u32 holds;  // by the owning block's threads, or one of the above
  u32 thread;
  BlockName owner;
  u64 acquisitions;
};

// It does not own its memory, so kernels take it by value.
class BlockMutex {
 public:
  JITALLOC_KERNEL_CODE BlockMutex(Lock* locks, u32 count, FaultLog* faults)
      : locks_(locks), count_(count), faults_(faults) {}

  // For the calling thread's block. Each success needs an `unlock` from some thread of the block.
  // `lock` returns false only for an index that is out of range, which is reported.
  JITALLOC_KERNEL_CODE bool try_lock(u32 index) const {
    return exists(index) && try_enter(locks_[index]);
  }
  JITALLOC_KERNEL_CODE bool lock(u32 index) const {
    if (!exists(index)) return false;
    for (Backoff backoff; !try_enter(locks_[index]);) backoff.pause();
    return true;
  }

  JITALLOC_KERNEL_CODE void unlock(u32 index) const {
    if (!exists(index)) return;
    Lock& lock = locks_[index];
    const u32 holds = begin_change(lock);
    const bool is_own = holds != 0 && holds != Lock::kExclusive && is_owner(lock);
    if (holds != Lock::kExclusive) store_release(lock.holds, is_own ? holds - 1 : holds);
    if (!is_own) faults_->report(Fault::unlock_by_non_owner, index);
  }

  // For the calling thread alone. It keeps out the rest of its own block, and is not re-entrant.
  JITALLOC_KERNEL_CODE bool try_lock_exclusively(u32 index) const {
    return exists(index) && try_take(locks_[index]);
  }
  JITALLOC_KERNEL_CODE bool lock_exclusively(u32 index) const {
    if (!exists(index)) return false;
    for (Backoff backoff; !try_take(locks_[index]);) backoff.pause();
    return true;
  }

  JITALLOC_KERNEL_CODE void unlock_exclusively(u32 index) const {
    if (!exists(index)) return;
    Lock& lock = locks_[index];
    if (load(lock.holds) != Lock::kExclusive || !is_owner(lock) ||
        load(lock.thread) != index_in_block() + 1) {
      return faults_->report(Fault::unlock_by_non_owner, index);
    }
    store(lock.thread, 0U);
    store_release(lock.holds, 0U);
  }

  // The threads of a warp that arrive together elect one, which calls `work(their number)` under
  // the lock while the rest wait. All get its result, and their own rank.
  struct Outcome {
    u64 result;
    u32 rank;
  };
  template <class Work>
  JITALLOC_KERNEL_CODE Outcome exclusively(u32 index, Work work) const {
    const Group group = gather(locks_ + index);
    u64 result = 0;
    if (group.rank == 0 && lock_exclusively(index)) {
      result = work(group.size);
      unlock_exclusively(index);
    }
    return {share(group, result), group.rank};
  }

 private:
  JITALLOC_KERNEL_CODE bool exists(u32 index) const {
    if (index >= count_) faults_->report(Fault::no_such_lock, index);
    return index < count_;
  }

  JITALLOC_KERNEL_CODE static bool is_owner(Lock& lock) {
    const BlockName own = this_block();
    return load(lock.owner.block) == own.block && load(lock.owner.grid) == own.grid;
  }

  JITALLOC_KERNEL_CODE static void become_owner(Lock& lock) {
    const BlockName own = this_block();
    store(lock.owner.grid, own.grid);
    store(lock.owner.block, own.block);
    ++lock.acquisitions;
  }

  // A name does not fit one word with a count, so both change under a brief mark.
  // Returns the holds, which the caller must store again unless they are exclusive.
  JITALLOC_KERNEL_CODE static u32 begin_change(Lock& lock) {
    for (Backoff backoff;; backoff.pause()) {
      const u32 holds = load(lock.holds);
      if (holds == Lock::kExclusive ||
          (holds != Lock::kChanging && replace(lock.holds, holds, Lock::kChanging)))
        return holds;
    }
  }

  JITALLOC_KERNEL_CODE static bool try_enter(Lock& lock) {
    // Other blocks only read while they wait, or they would keep the owner from unlocking.
    const u32 seen = load_acquire(lock.holds);
    if (seen != 0 && seen != Lock::kChanging && !is_owner(lock)) return false;
    const u32 holds = begin_change(lock);
    if (holds == Lock::kExclusive) return false;
    if (holds == 0) become_owner(lock);
    const bool enters = is_owner(lock);
    store_release(lock.holds, enters ? holds + 1 : holds);
    return enters;
  }

  JITALLOC_KERNEL_CODE static bool try_take(Lock& lock) {
    if (load(lock.holds) != 0 || !replace(lock.holds, 0U, Lock::kExclusive)) return false;
    become_owner(lock);
    store_release(lock.thread, index_in_block() + 1);
    return true;
  }

  Lock* locks_;
  u32 count_;
  FaultLog* faults_;
};

}  // namespace jitalloc::kernel

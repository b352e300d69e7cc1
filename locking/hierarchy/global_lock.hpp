// The global level. Every other lock implies its read, so that is re-entrant and writes only the
// calling thread's own record. A writer pays instead: it has the kernel fence every thread.
#pragma once

#include <memory>
#include <vector>

#include "jitalloc/locking/doorbell.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

class GlobalLock;
struct LockClaim;

// What one thread holds. A later thread with the same id takes it over.
struct alignas(kCacheLine) ThreadLocks {
  GlobalLock& global;
  const ThreadId id;
  ThreadLocks* const next;
  std::atomic<unsigned> reads{0};
  std::atomic<bool> waits{false};
  unsigned writes = 0;
  std::vector<LockClaim*> claims;
};

class GlobalLock {
 public:
  GlobalLock();
  GlobalLock(const GlobalLock&) = delete;
  GlobalLock& operator=(const GlobalLock&) = delete;
  ~GlobalLock();

  ThreadLocks& own_record() {
    return last_used.serial == serial_ ? *last_used.record : own_record_slow();
  }
  [[nodiscard]] bool has_another_reader(bool counts_waiters) const;
  [[nodiscard]] std::vector<ThreadId> readers() const;
  [[nodiscard]] ThreadId writer() const { return writer_; }

  bool lock_read(ThreadLocks& thread, Deadline deadline) noexcept {
    return try_read(thread) || lock_read_slow(thread, deadline);
  }

  void unlock_read(ThreadLocks& thread) noexcept {
    thread.reads.store(thread.reads.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    doorbell_.ring();
  }

  // The thread holds no read, unless it holds the write already. A write includes a read.
  bool lock_write(ThreadLocks& thread, Deadline deadline) noexcept;
  void unlock_write(ThreadLocks& thread) noexcept;

 private:
  struct LastUsed {
    std::uint64_t serial;
    ThreadLocks* record;
  };

  bool try_read(ThreadLocks& thread) noexcept {
    const unsigned reads = thread.reads.load(std::memory_order_relaxed);
    thread.reads.store(reads + 1, std::memory_order_relaxed);
    if (reads != 0) return true;
    interleave();
    if (!kernel_fences_) [[unlikely]]
      thread.reads.fetch_add(0);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (writer_.load() == kNoThread) [[likely]]
      return true;
    unlock_read(thread);
    return false;
  }

  [[gnu::noinline]] ThreadLocks& own_record_slow();
  [[gnu::noinline]] bool lock_read_slow(ThreadLocks& thread, Deadline deadline) noexcept;
  bool drain_readers(ThreadLocks& thread, Deadline deadline) noexcept;
  void step_back() noexcept;

  [[gnu::tls_model("initial-exec")]] static constinit thread_local LastUsed last_used;

  const std::uint64_t serial_;
  const bool kernel_fences_;
  std::atomic<ThreadId> writer_{kNoThread};
  Doorbell doorbell_;
  std::atomic<ThreadLocks*> records_{nullptr};
};

// While it lives, the thread counts as unable to release anything.
class Waiting {
 public:
  explicit Waiting(ThreadLocks& thread) : thread_(thread), outer_(thread.waits.exchange(true)) {}
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() { thread_.waits = outer_; }

 private:
  ThreadLocks& thread_;
  bool outer_;
};

}  // namespace jitalloc

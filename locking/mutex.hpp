// The mutex behind every lock of the pool: one atomic exchange to take, one plain store to drop.
#pragma once

#include <atomic>
#include <cstdint>

#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/locking/thread_id.hpp"

namespace jitalloc {

inline constexpr std::size_t kCacheLine = 64;

// Meets the TimedLockable concept. It is not re-entrant.
class Mutex {
 public:
  explicit constexpr Mutex(const char* name) noexcept : name_(name) {}

  void lock() noexcept {
    interleave();
    if (!try_lock()) [[unlikely]]
      lock_slow(kNever);
  }

  bool try_lock_until(Deadline deadline) noexcept { return try_lock() || lock_slow(deadline); }

  bool try_lock() noexcept {
    ThreadId nobody = kNoThread;
    return holder_.compare_exchange_strong(nobody, this_thread(), std::memory_order_acquire,
                                           std::memory_order_relaxed);
  }

  // With no fence here, a thread that is just falling asleep can be missed. Its sleep is timed.
  // The mutex must outlive this call, not just the store.
  void unlock() noexcept {
    holder_.store(kNoThread, std::memory_order_release);
    if (contended_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_one();
  }

  [[nodiscard]] const char* name() const noexcept { return name_; }
  [[nodiscard]] ThreadId holder() const noexcept { return holder_.load(std::memory_order_relaxed); }

 private:
  [[gnu::noinline]] bool lock_slow(Deadline deadline) noexcept;
  [[gnu::noinline]] void wake_one() noexcept;

  std::atomic<ThreadId> holder_{kNoThread};
  std::atomic<std::uint32_t> contended_{0};  // the futex word: 1 while a thread may be asleep
  const char* name_;
};

}  // namespace jitalloc

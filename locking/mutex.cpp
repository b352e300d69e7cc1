#include "jitalloc/locking/mutex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

// Most holders leave within a microsecond, which is less than a sleep costs.
constexpr int kSpins = 200;
constexpr timespec kLongestSleep{.tv_sec = 0, .tv_nsec = 1'000'000};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Mutex::lock_slow() noexcept {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (holder() == kNoThread && try_lock()) return;
    relax();
  }
  const WaitNotice notice(name_);
  // The mark stays after this thread wins, so that its unlock wakes the next sleeper.
  for (contended_.store(1); !try_lock(); contended_.store(1)) {
    notice.behind(holder());
    if (scheduler != nullptr) {
      scheduler->wait(this, kNever);
    } else {
      syscall(SYS_futex, &contended_, FUTEX_WAIT_PRIVATE, 1, &kLongestSleep);
    }
  }
}

void Mutex::wake_one() noexcept {
  contended_.store(0);
  if (scheduler != nullptr) return scheduler->wake(this);
  syscall(SYS_futex, &contended_, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace jitalloc

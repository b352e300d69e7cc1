#include "jitalloc/locking/mutex.hpp"

#include "jitalloc/locking/futex.hpp"
#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

// Most holders leave within a microsecond, which is less than a sleep costs.
constexpr int kSpins = 200;
constexpr auto kLongestSleep = std::chrono::milliseconds(1);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

bool Mutex::lock_slow(Deadline deadline) noexcept {
  for (int spin = 0; spin < kSpins; ++spin) {
    if (holder() == kNoThread && try_lock()) return true;
    relax();
  }
  const WaitNotice notice(name_);
  // The mark stays after this thread wins, so that its unlock wakes the next sleeper.
  for (contended_.store(1); !try_lock(); contended_.store(1)) {
    if (deadline != kNever && time_now() >= deadline) return false;
    notice.behind(holder());
    sleep_on(contended_, 1, deadline, kLongestSleep);
  }
  return true;
}

void Mutex::wake_one() noexcept {
  contended_.store(0);
  wake_sleepers(contended_, 1);
}

}  // namespace jitalloc

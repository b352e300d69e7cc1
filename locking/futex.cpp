#include "jitalloc/locking/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

namespace jitalloc {

void sleep_on(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Deadline deadline,
              Clock::duration longest) noexcept {
  if (word.load() != seen) return;
  if (scheduler != nullptr) return scheduler->wait(&word, deadline);
  const Deadline now = Clock::now();
  const std::int64_t ns =
      std::chrono::nanoseconds(std::clamp(deadline, now, now + longest) - now).count();
  const timespec timeout{.tv_sec = ns / 1'000'000'000, .tv_nsec = ns % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, &timeout);
}

void wake_sleepers(const std::atomic<std::uint32_t>& word, int most) noexcept {
  if (scheduler != nullptr) return scheduler->wake(&word);
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, most);
}

}  // namespace jitalloc

#include "jitalloc/locking/waits.hpp"

#include <array>
#include <atomic>

namespace jitalloc {
namespace {

struct Notice {
  std::atomic<ThreadId> thread{kNoThread};
  std::atomic<const char*> what{""};
  std::atomic<ThreadId> holder{kNoThread};
};

constexpr std::size_t kUnlisted = 256;
constinit std::array<Notice, kUnlisted + 1> notices;

}  // namespace

std::vector<Wait> current_waits() {
  std::vector<Wait> waits;
  for (std::size_t slot = 0; slot < kUnlisted; ++slot) {
    const Wait wait{notices[slot].thread, notices[slot].what, notices[slot].holder};
    if (wait.thread != kNoThread) waits.push_back(wait);
  }
  return waits;
}

void forget_waits_after_fork() noexcept {
  for (Notice& notice : notices) notice.thread = kNoThread;
}

WaitNotice::WaitNotice(const char* what) noexcept {
  for (; slot_ < kUnlisted; ++slot_) {
    ThreadId nobody = kNoThread;
    if (notices[slot_].thread.compare_exchange_strong(nobody, this_thread())) break;
  }
  notices[slot_].what = what;
  behind(kNoThread);
}

WaitNotice::~WaitNotice() { notices[slot_].thread = kNoThread; }

void WaitNotice::behind(ThreadId holder) const noexcept { notices[slot_].holder = holder; }

}  // namespace jitalloc

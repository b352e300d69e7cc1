// Which threads are asleep, on what, and behind whom. Reading it takes no lock, so it works in a
// process that has deadlocked.
#pragma once

#include <cstddef>
#include <vector>

#include "jitalloc/locking/thread_id.hpp"

namespace jitalloc {

struct Wait {
  ThreadId thread = kNoThread;
  const char* what = "";
  ThreadId holder = kNoThread;  // where there is just one
};

std::vector<Wait> current_waits();
void forget_waits_after_fork() noexcept;

// Lists the calling thread while it lives. Past 256 sleepers, the rest go unlisted.
class WaitNotice {
 public:
  // `what` is a string literal.
  explicit WaitNotice(const char* what) noexcept;
  WaitNotice(const WaitNotice&) = delete;
  WaitNotice& operator=(const WaitNotice&) = delete;
  ~WaitNotice();

  void behind(ThreadId holder) const noexcept;

 private:
  std::size_t slot_ = 0;
};

}  // namespace jitalloc

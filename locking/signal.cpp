#include "jitalloc/locking/signal.hpp"

#include <boost/thread/thread_only.hpp>

#include "jitalloc/locking/waits.hpp"

namespace jitalloc {

void Signal::wait_until(std::unique_lock<Mutex>& lock, Deadline deadline) {
  const Deadline now = time_now();
  if (deadline <= now) return;
  const WaitNotice notice(awaited_);
  if (scheduler != nullptr) {
    lock.unlock();
    scheduler->wait(this, deadline);
    return lock.lock();
  }
  // Bounded, because adding a far deadline to Boost's clock would overflow.
  const auto wait = std::min<std::chrono::nanoseconds>(deadline - now, std::chrono::hours(1));
  // The caller may be the host program's Boost thread; its interruption is not ours to throw.
  const boost::this_thread::disable_interruption uninterrupted;
  condition_.wait_for(lock, boost::chrono::nanoseconds(wait.count()));
}

void Signal::notify() noexcept {
  scheduler != nullptr ? scheduler->wake(this) : condition_.notify_all();
}

}  // namespace jitalloc

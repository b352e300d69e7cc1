#include "jitalloc/locking/hierarchy/global_lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

std::atomic<std::uint64_t> next_serial{1};

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

[[gnu::tls_model(
    "initial-exec")]] constinit thread_local GlobalLock::LastUsed GlobalLock::last_used{};

GlobalLock::GlobalLock()
    : serial_(next_serial++),
      kernel_fences_(membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) {}

GlobalLock::~GlobalLock() {
  for (const ThreadLocks* record = records_; record != nullptr;)
    delete std::exchange(record, record->next);
}

ThreadLocks& GlobalLock::own_record_slow() {
  ThreadLocks* record = records_;
  while (record != nullptr && record->id != this_thread()) record = record->next;
  while (record == nullptr) {
    ThreadLocks* first = records_;
    std::unique_ptr<ThreadLocks> fresh(new ThreadLocks{*this, this_thread(), first});
    if (records_.compare_exchange_strong(first, fresh.get())) record = fresh.release();
  }
  last_used = {serial_, record};
  return *record;
}

bool GlobalLock::has_another_reader(bool counts_waiters) const {
  for (const ThreadLocks* other = records_; other != nullptr; other = other->next) {
    if (other->id != this_thread() && other->reads != 0 && (counts_waiters || !other->waits))
      return true;
  }
  return false;
}

std::vector<ThreadId> GlobalLock::readers() const {
  std::vector<ThreadId> threads;
  for (const ThreadLocks* record = records_; record != nullptr; record = record->next) {
    if (record->reads != 0) threads.push_back(record->id);
  }
  return threads;
}

bool GlobalLock::lock_read_slow(ThreadLocks& thread, Deadline deadline) noexcept {
  const WaitNotice notice("the global lock");
  do {
    notice.behind(writer_);
    if (!doorbell_.wait_until(deadline, [this] { return writer_ == kNoThread; })) return false;
  } while (!try_read(thread));
  return true;
}

bool GlobalLock::drain_readers(ThreadLocks& thread, Deadline deadline) noexcept {
  const WaitNotice notice("the global write lock");
  const auto become_writer = [&] {
    interleave();
    ThreadId holder = kNoThread;
    const bool won = writer_.compare_exchange_strong(holder, thread.id);
    notice.behind(holder);
    return won;
  };
  const auto readers_have_left = [&] {
    const ThreadLocks* reader = records_;
    while (reader != nullptr && reader->reads.load() == 0) reader = reader->next;
    if (reader != nullptr) notice.behind(reader->id);
    return reader == nullptr;
  };
  if (!doorbell_.wait_until(deadline, become_writer)) return false;
  if (kernel_fences_) membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  if (doorbell_.wait_until(deadline, readers_have_left)) return true;
  step_back();
  return false;
}

bool GlobalLock::lock_write(ThreadLocks& thread, Deadline deadline) noexcept {
  using namespace std::chrono_literals;
  // A reader may hold on for minutes, and may itself wait for a thread that has yet to read. So
  // new readers are held back only for a while, which doubles so that the writer wins in the end.
  for (Clock::duration patience = 10ms; thread.writes == 0; patience *= 2) {
    if (drain_readers(thread, std::min(deadline, time_now() + patience))) break;
    if (time_now() >= deadline) return false;
    pause_for(1ms);
  }
  ++thread.writes;
  ++thread.reads;
  return true;
}

void GlobalLock::unlock_write(ThreadLocks& thread) noexcept {
  unlock_read(thread);
  if (--thread.writes == 0) step_back();
}

void GlobalLock::step_back() noexcept {
  writer_ = kNoThread;
  doorbell_.ring();
}

}  // namespace jitalloc

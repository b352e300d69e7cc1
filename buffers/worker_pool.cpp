#include "jitalloc/buffers/worker_pool.hpp"

#include <boost/thread/condition_variable.hpp>
#include <boost/thread/mutex.hpp>
#include <pthread.h>

#include <atomic>
#include <deque>
#include <mutex>

#include "jitalloc/config/background_thread.hpp"

namespace jitalloc {
namespace {

class WorkerPool {
 public:
  void submit(std::function<void()> job, std::size_t workers) {
    const std::lock_guard lock(mutex_);
    for (; workers_ < workers; ++workers_)
      start_background_thread("jitalloc-copy", [this] { serve(); });
    jobs_.push_back(std::move(job));
    ++waiting_jobs_;
    if (sleepers_ != 0) has_job_.notify_one();
  }

  WorkerPool* parents = nullptr;  // keeps the pool from before a fork in sight of leak checkers

 private:
  [[noreturn]] void serve() {
    for (;;) {
      boost::unique_lock lock(mutex_, boost::defer_lock);
      if (!spin_until([&] { return waiting_jobs_ != 0 && lock.try_lock(); })) lock.lock();
      ++sleepers_;
      has_job_.wait(lock, [this] { return !jobs_.empty(); });
      --sleepers_;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      --waiting_jobs_;
      lock.unlock();
      job();
    }
  }

  boost::mutex mutex_;
  boost::condition_variable has_job_;
  std::deque<std::function<void()>> jobs_;
  std::atomic<std::size_t> waiting_jobs_{0};
  std::size_t workers_ = 0;
  std::size_t sleepers_ = 0;
};

// Never destroyed, because its threads never end.
std::atomic<WorkerPool*> worker_pool{nullptr};
WorkerPool* inherited_pool = nullptr;

[[gnu::constructor]] void leave_workers_at_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    if (WorkerPool* const parents = worker_pool.exchange(nullptr)) inherited_pool = parents;
  });
}

}  // namespace

void submit_to_workers(std::function<void()> job, std::size_t workers) {
  if (worker_pool == nullptr) {
    auto fresh = std::make_unique<WorkerPool>();
    fresh->parents = inherited_pool;
    if (WorkerPool* none = nullptr; worker_pool.compare_exchange_strong(none, fresh.get()))
      std::ignore = fresh.release();
  }
  worker_pool.load()->submit(std::move(job), workers);
}

}  // namespace jitalloc

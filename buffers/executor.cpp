#include "jitalloc/buffers/executor.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>

#include "jitalloc/buffers/worker_pool.hpp"

namespace jitalloc {
namespace {

// Helpers that start late find nothing left, and touch only this.
class TaskGroup {
 public:
  TaskGroup(std::size_t count, const std::function<void(std::size_t)>& task)
      : count_(count), task_(task) {}

  // Each thread keeps to one end, so that it tends to meet the bytes it had last time.
  void work(bool from_front) noexcept {
    while (begun_++ < count_) {
      try {
        if (!failed_) task_(from_front ? front_++ : --back_);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  void finish() {
    spin_until([this] { return unfinished_ == 0; });
    for (std::uint32_t left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
    if (failure_) std::rethrow_exception(std::move(failure_));
  }

 private:
  const std::size_t count_;
  const std::function<void(std::size_t)>& task_;
  std::atomic<std::size_t> begun_{0};
  std::atomic<std::size_t> front_{0};
  std::atomic<std::size_t> back_{count_};
  std::atomic<std::uint32_t> unfinished_{static_cast<std::uint32_t>(count_)};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace

std::size_t Executor::default_threads() {
  static const int cores = [] {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return std::clamp(CPU_COUNT(&allowed), 1, 8);
  }();
  return static_cast<std::size_t>(cores);
}

void run_tasks(const Executor& executor, std::size_t count,
               const std::function<void(std::size_t)>& task) {
  const auto group = std::make_shared<TaskGroup>(count, task);
  try {
    for (std::size_t helper = 1; helper < std::min(executor.threads, count); ++helper) {
      const auto help = [group] { group->work(false); };
      executor.submit ? executor.submit(help) : submit_to_workers(help, executor.threads - 1);
    }
  } catch (const std::exception&) {
    // With fewer helpers the work only takes longer.
  }
  group->work(true);
  group->finish();
}

}  // namespace jitalloc

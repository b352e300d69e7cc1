#include <condition_variable>
#include <mutex>

#include "jitalloc/locking/semaphore.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

class TextbookSemaphore {
 public:
  explicit TextbookSemaphore(std::size_t capacity) : available_(capacity) {}

  void acquire(std::size_t units) {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] { return available_ >= units; });
    available_ -= units;
  }

  void release(std::size_t units) {
    const std::lock_guard lock(mutex_);
    available_ += units;
    released_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::size_t available_;
};

}  // namespace

void run_semaphore(const Options& /*options*/) {
  Semaphore semaphore(100);
  TextbookSemaphore textbook(100);
  print_heading("Acquire and release, in ns");
  for (const int threads : {1, 2}) {
    const double ours =
        ns_per_call(threads, [&](std::size_t) { std::ignore = semaphore.acquire(3); });
    const Peer peer{"mutex + condition", ns_per_call(threads, [&](std::size_t) {
                      textbook.acquire(3);
                      textbook.release(3);
                    })};
    print_figure(threads == 1 ? "uncontended" : "2 threads", ours, peer,
                 threads == 1 ? times_better(2, ours, peer) : std::nullopt);
  }
}

}  // namespace jitalloc::bench

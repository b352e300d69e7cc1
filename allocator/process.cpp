#include "jitalloc/allocator/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/endpoint.hpp"
#include "jitalloc/allocator/paths/upkeep.hpp"
#include "jitalloc/config/background_thread.hpp"
#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

constexpr auto kTick = std::chrono::milliseconds(100);

// Nothing here has a destructor, because static destructors may still allocate and free.
constinit Mutex setup_mutex("runtime");
constinit Mutex registry_mutex("registry");
PoolState* first_pool = nullptr;
PoolState* first_abandoned = nullptr;
bool exiting = false;
std::atomic<bool> service_runs{false};

template <class Visit>
void for_each_pool(Visit visit) {
  for (PoolState* pool = first_pool; pool != nullptr; pool = pool->next_in_process) visit(*pool);
}

// Returns whether there will be more to do.
bool tick() {
  const std::lock_guard lock(registry_mutex);
  bool needed = false;
  for_each_pool([&](PoolState& pool) {
    if (exiting || !pool.is_serviced || !pool.device->reachable()) return;
    needed = true;
    try {
      maintain(pool, Clock::now());
    } catch (const std::exception& error) {
      log(LogLevel::info, error.what());  // the next call that meets the fault reports it
    }
  });
  service_runs.store(needed);
  return needed;
}

void serve() {
  do {
    std::this_thread::sleep_for(kTick);
  } while (tick());
}

void begin_exit() {
  close_driver_for_exit();
  const std::lock_guard lock(registry_mutex);  // lets a tick that is under way end
  exiting = true;
  for_each_pool([](PoolState& pool) {
    if (pool.responder) pool.responder->stop(Clock::now() + std::chrono::seconds(1));
  });
}

// The main thread's thread-local objects die before any static one, and before any exit handler
// that CUDA may have registered after ours.
struct ExitSentinel {
  ExitSentinel() = default;
  ExitSentinel(const ExitSentinel&) = delete;
  ExitSentinel& operator=(const ExitSentinel&) = delete;
  ~ExitSentinel() { begin_exit(); }
};

// A child never looks inside a GPU's pool, so a stalled miss there need not delay a fork.
void before_fork() {
  setup_mutex.lock();
  registry_mutex.lock();
  for_each_pool([](PoolState& pool) {
    if (pool.device->info().is_gpu) return;
    pool.sleep_mutex.lock();
    pool.pages_mutex.lock();
    pool.books_mutex.lock();
    std::ignore = pool.lanes.lock_all();
    pool.budget.semaphore().before_fork();
  });
  tag_mutex().lock();
}

template <bool InChild>
void after_fork() {
  if (InChild) {
    ++forks_so_far;
    close_driver_after_fork();
    forget_waits_after_fork();
    dump_endpoint.close_after_fork();
    page_endpoint.close_after_fork();
    service_runs.store(false);
  }
  tag_mutex().unlock();
  for_each_pool([](PoolState& pool) {
    if (InChild && pool.budget.membership() != nullptr)
      pool.budget.membership()->leave_after_fork();
    if (InChild && pool.recorder) pool.recorder->stop_after_fork();
    if (pool.device->info().is_gpu) return;
    if (InChild) pool.lanes.uncache_all();  // so that its first request starts its own threads
    pool.budget.semaphore().after_fork(InChild);
    LaneSet::unlock_all(pool.lanes.begin());
    pool.books_mutex.unlock();
    pool.pages_mutex.unlock();
    pool.sleep_mutex.unlock();
  });
  registry_mutex.unlock();
  setup_mutex.unlock();
}

[[gnu::constructor]] void watch_process() {
  pthread_atfork(before_fork, after_fork<false>, after_fork<true>);
  if (gettid() == getpid()) {
    thread_local const ExitSentinel sentinel;
  }
}

// It runs after the static destructors of all who use the library.
[[gnu::destructor]] void finish_recordings() {
  const std::lock_guard lock(registry_mutex);
  for_each_pool([](PoolState& pool) {
    if (pool.recorder) pool.recorder->flush();
  });
}

}  // namespace

std::atomic<unsigned> forks_so_far{0};

Mutex& runtime_mutex() { return setup_mutex; }

void enlist(PoolState& pool) {
  const std::lock_guard lock(registry_mutex);
  // For an exit from another thread. Handlers run in reverse, so this must follow the driver's.
  static std::array<bool, 2> handler_follows{};
  if (!std::exchange(handler_follows.at(pool.device->info().is_gpu ? 1 : 0), true)) {
    std::ignore = std::atexit(begin_exit);
  }
  pool.next_in_process = std::exchange(first_pool, &pool);
}

void discharge(PoolState& pool) noexcept {
  const std::lock_guard lock(registry_mutex);
  PoolState** link = &first_pool;
  while (*link != &pool) link = &(*link)->next_in_process;
  *link = pool.next_in_process;
}

void abandon(std::unique_ptr<PoolState> pool) noexcept {
  const std::lock_guard lock(registry_mutex);
  pool->next_in_process = first_abandoned;
  first_abandoned = pool.release();
}

void start_service() noexcept {
  if (service_runs.load() || service_runs.exchange(true)) return;
  if (!best_effort("starting the service thread",
                   [] { start_background_thread("jitalloc", serve); })) {
    service_runs.store(false);
  }
}

}  // namespace jitalloc

#include <boost/thread/shared_mutex.hpp>
#include <fmt/format.h>

#include <shared_mutex>
#include <utility>

#include "jitalloc/locking/hierarchy.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

// A global read, an object read and a view's write, with an object for each thread.
template <class SharedMutex>
double chain_ns(int threads) {
  struct alignas(128) Object {
    SharedMutex whole;
    SharedMutex view;
  };
  SharedMutex global;
  std::vector<Object> objects(static_cast<std::size_t>(threads));
  return ns_per_call(threads,
                     [&](std::size_t thread) {
                       const std::shared_lock first(global);
                       const std::shared_lock second(objects[thread].whole);
                       const std::lock_guard third(objects[thread].view);
                     }) /
         threads;
}

double hierarchy_ns(int threads) {
  LockHierarchy locks;
  std::vector<ObjectId> objects(static_cast<std::size_t>(threads));
  for (ObjectId& object : objects) object = locks.attach();
  const Shape rows = Shape(ElementType::of<float>(), {64, 64}).sliced(0, 8, 16);
  return ns_per_call(threads,
                     [&](std::size_t thread) {
                       const LockGuard guard =
                           locks.lock(LockRequest::of(objects[thread], rows, LockMode::write));
                     }) /
         threads;
}

}  // namespace

void run_locks(const Options& /*options*/) {
  print_heading("A shape write lock and those it implies, in ns for each across all threads");
  const double alone = hierarchy_ns(1);
  const Peer boost_chain{"boost chain", chain_ns<boost::shared_mutex>(1)};
  print_figure("1 thread", alone, boost_chain, times_better(8, alone, boost_chain));
  double fewer = alone;
  for (int threads = 2;
       threads <= std::max(2, static_cast<int>(std::thread::hardware_concurrency()));
       threads *= 2) {
    const double ours = hierarchy_ns(threads);
    const Peer chain{"std chain", chain_ns<std::shared_mutex>(threads)};
    print_figure(fmt::format("{} threads, on different objects", threads), ours, chain,
                 times_better(2, ours, chain));
    const Peer half{"half the threads", std::exchange(fewer, ours)};
    print_figure("  the same", ours, half, times_better(1, ours, half));
  }
}

}  // namespace jitalloc::bench

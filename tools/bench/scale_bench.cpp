#include <fmt/format.h>
#include <malloc.h>

#include <cmath>
#include <random>

#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/gpu/host_device.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// A pool with a hole between every two live blocks.
class Sieve {
 public:
  explicit Sieve(std::size_t blocks) : live_(blocks) {
    std::vector<void*> holes(blocks);
    const std::size_t before = heap_bytes();
    for (std::size_t i = 0; i < blocks; ++i) {
      live_[i] = pool_.allocate(some_size(), nullptr);
      holes[i] = pool_.allocate(some_size(), nullptr);
    }
    for (void* hole : holes) pool_.deallocate(hole, 0, nullptr);
    bookkeeping_ = heap_bytes() - before;
  }

  // Replaces blocks, picked from `among` that are spread over the pool.
  double ns_per_operation(std::size_t among) {
    return ns_per_call(1,
                       [&](std::size_t) {
                         void*& block = live_[random_() % among * (live_.size() / among)];
                         pool_.deallocate(block, 0, nullptr);
                         block = pool_.allocate(some_size(), nullptr);
                       }) /
           2;
  }

  [[nodiscard]] double bytes_per_block() const {
    return static_cast<double>(bookkeeping_) / static_cast<double>(live_.size());
  }

 private:
  std::size_t some_size() { return (1 + random_() % 16) * 256; }

  std::minstd_rand random_;
  Pool pool_{make_host_device(0, TiB), {}, Upkeep::caller};
  std::vector<void*> live_;
  std::size_t bookkeeping_ = 0;
};

}  // namespace

void run_scale(const Options& /*options*/) {
  constexpr std::size_t kFewest = 10'000;
  double first = 0;
  for (const std::size_t blocks : {kFewest, 10 * kFewest, 100 * kFewest}) {
    print_heading(
        fmt::format("{} live blocks with holes between them, on the host device", blocks));
    Sieve sieve(blocks);
    print_figure("bookkeeping, bytes per block", sieve.bytes_per_block(), {},
                 at_most(100, sieve.bytes_per_block()));
    // A working set of fixed size shows the work done. The whole pool adds the cache's misses.
    const double ns = sieve.ns_per_operation(100);
    if (blocks == kFewest) first = ns;
    print_figure("ns per operation, among 100 blocks", ns, {},
                 blocks == kFewest
                     ? std::nullopt
                     : std::optional(at_most(first * std::log(blocks) / std::log(kFewest), ns)));
    print_figure("ns per operation, among all", sieve.ns_per_operation(blocks));
  }
}

}  // namespace jitalloc::bench

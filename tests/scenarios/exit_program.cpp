// Scenario 23. A pool and blocks outlive main, and the simulated driver aborts on any call after
// its own teardown. The argument picks what is built first, and which thread exits.
#include <cuda.h>

#include <cstdlib>
#include <optional>
#include <string_view>
#include <thread>

#include "jitalloc/jitalloc.h"
#include "jitalloc/jitalloc.hpp"

namespace {

using jitalloc::Allocation;

struct Survivors {
  ~Survivors() {
    // Host memory must work to the very end.
    if (jitalloc_alloc(64 << 20, -1, nullptr) == nullptr) std::abort();
    jitalloc_free(jitalloc_alloc(1, 0, nullptr), 1, 0, nullptr);
  }

  std::optional<jitalloc::Pool> pool;
  Allocation from_own_pool;
  Allocation from_shared_pool;
};

}  // namespace

int main(int argc, char** argv) {
  const std::string_view order = argc > 1 ? argv[1] : "";
  if (order == "driver-first") cuInit(0);
  static Survivors survivors;
  survivors.pool.emplace(jitalloc::make_cuda_device(0));
  survivors.from_own_pool = {*survivors.pool, 1 << 20, nullptr};
  survivors.from_shared_pool = {jitalloc::pool(0), 1 << 20, nullptr};
  thread_local const Allocation per_thread(jitalloc::pool(0), 1 << 20, nullptr);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): that is the case under test
  if (order == "other-thread") std::thread([] { std::exit(0); }).join();
}

#include <latch>
#include <map>
#include <mutex>
#include <random>

#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

bool driver_supplies(std::size_t bytes) {
  CUdeviceptr outside = 0;
  return cuMemAlloc(&outside, bytes) == CUDA_SUCCESS && cuMemFree(outside) == CUDA_SUCCESS;
}

std::vector<Allocation> fill(Pool& pool, std::size_t block_bytes) {
  std::vector<Allocation> blocks;
  try {
    for (;;) blocks.emplace_back(pool, block_bytes, nullptr);
  } catch (const OutOfMemory&) {
    return blocks;
  }
}

TEST_CASE_METHOD(GpuTest, "scenario 12: libraries find the room that idle pages leave",
                 "[scenarios][simulated]") {
  restart({.capacity = GiB});
  Pool pool(make_cuda_device(0), {.room = 64 * MiB}, Upkeep::caller);
  for (int round = 0; round < 2; ++round) {
    CHECK(fill(pool, 16 * MiB).size() == 64);
    CHECK(driver_supplies(48 * MiB));
  }
  CHECK(!driver_supplies(512 * MiB));
  CHECK(pool.trim(512 * MiB) >= 512 * MiB);
  CHECK(driver_supplies(512 * MiB));
}

TEST_CASE_METHOD(GpuTest, "idle pages make way when a library takes the room",
                 "[scenarios][simulated]") {
  restart({.capacity = GiB});
  Pool pool(make_cuda_device(0), {.room = 64 * MiB});
  Allocation(pool, 960 * MiB, nullptr).reset();
  CUdeviceptr outside = 0;
  REQUIRE(cuMemAlloc(&outside, 64 * MiB) == CUDA_SUCCESS);
  CHECK(eventually([&] { return driver_supplies(64 * MiB); }));
  CHECK_THROWS_WITH(pool.allocate(GiB, nullptr), says("other processes and libraries"));
  cuMemFree(outside);
}

TEST_CASE_METHOD(GpuTest, "scenario 14: a spike decays, and steady use does not churn",
                 "[scenarios]") {
  const OwnedStream stream;
  Pool pool(make_cuda_device(0), {.limit = GiB, .idle_after = 200ms, .idle_floor = 32 * MiB});
  Allocation(pool, 600 * MiB, stream).reset();
  const PageCounts after_spike = pool.statistics().pages;
  const Deadline a_second = Clock::now() + 1s;
  CHECK(eventually([&] {
    paint(Allocation(pool, 8 * MiB, stream), 1);
    synchronize(stream);
    return Clock::now() > a_second && pool.statistics().physical_bytes <= 40 * MiB;
  }));
  CHECK(pool.statistics().pages.created == after_spike.created);
  CHECK(pool.statistics().pages.moved == after_spike.moved);
}

TEST_CASE_METHOD(GpuTest, "scenario 16: the process cap counts memory outside the pool",
                 "[scenarios][simulated]") {
  const bool measurable = GENERATE(true, false);
  restart({.nvml_sees_process = measurable});
  CUdeviceptr outside = 0;
  REQUIRE(cuMemAlloc(&outside, 300 * MiB) == CUDA_SUCCESS);
  Pool pool(make_cuda_device(0), {.process_limit = GiB});
  const std::vector<Allocation> blocks = fill(pool, 4 * MiB);
  CHECK(4 * blocks.size() == (measurable ? 724 : 1024));
  CHECK_THROWS_WITH(pool.allocate(4 * MiB, nullptr),
                    says("may hold 1 GiB") &&
                        says(measurable ? "300 MiB of that is outside" : "cannot be measured"));
  cuMemFree(outside);
}

// Allocates and frees in pairs, and checks that no other thread has the same block meanwhile.
class Pairs {
 public:
  explicit Pairs(Pool& pool) : pool_(pool) {}

  void run(Stream stream, unsigned seed) {
    std::minstd_rand random(seed);
    for (int pair = 0; pair < 100'000 / 16; ++pair) {
      const Allocation block(pool_, 256 + random() % (MiB - 255), stream);
      const auto start = reinterpret_cast<Address>(block.data());
      std::unique_lock lock(mutex_);
      const auto above = live_.lower_bound(start + block.size());
      if (above != live_.begin() && std::prev(above)->second > start) overlapped = true;
      live_[start] = start + block.size();
      lock.unlock();
      ++done;
      lock.lock();
      live_.erase(start);
    }
  }

  std::atomic<int> done{0};
  bool overlapped = false;

 private:
  Pool& pool_;
  std::mutex mutex_;
  std::map<Address, Address> live_;
};

TEST_CASE_METHOD(GpuTest, "scenario 21: hits go on while the driver stalls a miss",
                 "[scenarios][simulated]") {
  const std::array<OwnedStream, 16> streams;
  Pool pool = pool_of(GiB, Upkeep::caller);
  Pairs pairs(pool);
  std::latch warm(16);
  std::latch stalled(1);
  std::vector<std::jthread> threads;
  for (unsigned i = 0; i < 16; ++i) {
    threads.emplace_back([&, i] {
      Allocation(pool, MiB, streams.at(i)).reset();
      warm.count_down();
      stalled.wait();
      pairs.run(streams.at(i), i + 1);
    });
  }
  warm.wait();
  // The stall lasts until every pair is done, which needs no clock to prove.
  bool finished_meanwhile = false;
  simulator->intercept([&](std::string_view call) {
    if (call != "cuMemCreate") return 0;
    stalled.count_down();
    finished_meanwhile = eventually([&] { return pairs.done == 100'000; });
    return 0;
  });
  const Allocation growth(pool, 2 * MiB, nullptr);
  heal();
  threads.clear();
  CHECK(finished_meanwhile);
  CHECK(!pairs.overlapped);
}

}  // namespace
}  // namespace jitalloc::test

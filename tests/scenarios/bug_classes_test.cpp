// Kinds of bug that other allocators have had. docs/promises.md says where the rest are tested.
#include <sys/wait.h>
#include <unistd.h>

#include <latch>

#include "jitalloc/allocator/process.hpp"
#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

// Holds the first thread that makes a driver call there, until `resume`.
class Pause {
 public:
  Pause(simulator::Simulator& simulator, std::string_view call) {
    simulator.intercept([this, call](std::string_view name) {
      if (name == call && !taken_.exchange(true)) {
        reached.count_down();
        resumed_.wait();
      }
      return 0;
    });
  }

  void resume() { resumed_.count_down(); }

  std::latch reached{1};

 private:
  std::atomic<bool> taken_{false};
  std::latch resumed_{1};
};

TEST_CASE_METHOD(GpuTest, "a handle that is reused on another GPU gets no old event",
                 "[scenarios][simulated]") {
  Pool pool = pool_of(8 * MiB);
  pool.enable_peer(1);
  Stream first_handle = nullptr;
  {
    const OwnedStream first;
    first_handle = first;
    paint(Allocation(pool, 8 * MiB, first), 1);
  }
  const rig::Context other(1);
  const OwnedStream second;
  REQUIRE(second == first_handle);
  const Allocation block(pool, 8 * MiB, second);
  paint(block, 2);
  CHECK(holds(block, 2, second));
}

TEST_CASE_METHOD(GpuTest, "records stay exact while a page's release is held up",
                 "[scenarios][simulated]") {
  Pool pool = pool_of(64 * MiB, Upkeep::caller);
  const OwnedStream stream;
  Allocation kept(pool, 3 * MiB, stream);
  Allocation(pool, 32 * MiB, stream).reset();
  const auto* const call = GENERATE("cuMemUnmap", "cuMemRelease");
  Pause pause(*simulator, call);
  std::jthread trimmer([&] { pool.trim(); });
  pause.reached.wait();
  kept.reset();  // a block is freed beside the pages that are being trimmed
  const Allocation hit(pool, 3 * MiB, stream);
  Allocation missed;
  std::jthread grower([&] { missed = {pool, 32 * MiB, stream}; });
  pause.resume();
  trimmer.join();
  grower.join();
  heal();
  pool.validate();
  CHECK(pool.statistics().live_bytes == 35 * MiB);
  CHECK(pool.statistics().physical_bytes == simulator->used_bytes(0));
}

TEST_CASE_METHOD(GpuTest, "a thousand threads allocate as they exit, and leave few lanes",
                 "[scenarios][simulated]") {
  Pool pool = pool_of(64 * MiB, Upkeep::caller);
  for (int thread = 0; thread < 1000; ++thread) {
    std::thread([&] {
      thread_local const std::shared_ptr<void> farewell(
          nullptr, [&](void*) { Allocation(pool, MiB, CU_STREAM_PER_THREAD).reset(); });
    }).join();
  }
  CHECK(simulator->holdings().events < 200);  // each lane has one
  CHECK(pool.statistics().peak_physical_bytes == 2 * MiB);
}

TEST_CASE_METHOD(GpuTest, "a block is freed after its lane and its arena have gone",
                 "[scenarios]") {
  Pool pool = pool_of(64 * MiB, Upkeep::caller);
  void* block = nullptr;
  {
    const OwnedStream stream;
    const ArenaScope reserved(pool.reserve(8 * MiB));
    block = pool.allocate(3 * MiB, stream);
  }
  for (int tick = 0; tick < 20; ++tick) pool.maintain(Clock::now());
  pool.deallocate(block, 3 * MiB, nullptr);
  pool.trim();
  CHECK(pool.statistics().physical_bytes == 0);
}

TEST_CASE_METHOD(GpuTest, "a free on another GPU's thread leaves that GPU current",
                 "[scenarios][simulated]") {
  Pool pool = pool_of(8 * MiB);
  Allocation block(pool, 8 * MiB, nullptr);
  const rig::Context other(1);
  CUcontext before = nullptr;
  CUcontext after = nullptr;
  cuCtxGetCurrent(&before);
  block.reset();
  CHECK(pool.trim() == 8 * MiB);
  cuCtxGetCurrent(&after);
  CHECK(after == before);
  CHECK(simulator->used_bytes(0) == 0);
}

TEST_CASE_METHOD(GpuTest, "running out of memory in a capture leaves it valid", "[scenarios]") {
  Pool pool = pool_of(16 * MiB);
  const OwnedStream stream;
  const OwnedStream busy;
  Gate gate(*context, busy);
  paint(Allocation(pool, 12 * MiB, busy), 1);
  const Graph graph(stream, [&] {
    CHECK_THROWS_AS(Allocation(pool, 8 * MiB, stream), OutOfMemory);
    paint(Allocation(pool, 2 * MiB, stream), 2);
  });
  CHECK(gate.is_closed());
  gate.open();
  graph.launch(stream);
  synchronize(stream);
}

TEST_CASE("a fork waits for a lock that another thread holds", "[scenarios]") {
  Mutex& mutex = GENERATE(true, false) ? runtime_mutex() : tag_mutex();
  std::latch held(1);
  std::latch forked(1);
  const std::jthread holder([&] {
    std::unique_lock lock(mutex);
    held.count_down();
    std::this_thread::sleep_for(50ms);
    lock.unlock();
    forked.wait();  // in the child, TSan would take a thread that has ended for a leak
  });
  held.wait();
  const pid_t child = fork();
  if (child == 0) _exit(mutex.try_lock() ? 0 : 1);
  forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace jitalloc::test

#include <latch>

#include "jitalloc/tests/support/dumps.hpp"
#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "scenario 24: a graph is named, and fragmentation is not blamed",
                 "[scenarios]") {
  const OwnedStream stream;
  Pool pool = pool_of(256 * MiB);
  const Allocation live(pool, 100 * MiB, stream);
  const Graph graph(stream, [&] { paint(Allocation(pool, 96 * MiB, stream), 1); });
  Allocation(pool, 60 * MiB, stream).reset();
  synchronize(stream);

  CHECK_THROWS_WITH(pool.allocate(80 * MiB, stream),
                    says("short by 20 MiB") && says("100 MiB is live, 60 MiB cached") &&
                        says("\" holds 96 MiB") && says("cause is demand"));
  const PoolDump dump = dump_of(pool).devices.at(0);
  CHECK_NOTHROW(dump.validate());
  CHECK(dump.graph_bytes == 96 * MiB);
  CHECK(dump.arenas.at(0).name.starts_with("graph "));
}

TEST_CASE_METHOD(GpuTest, "memory outside the pool is blamed, and listed apart",
                 "[scenarios][simulated]") {
  restart({.capacity = GiB});
  CUdeviceptr others = 0;
  REQUIRE(cuMemAlloc(&others, 700 * MiB) == CUDA_SUCCESS);
  {
    Pool pool(make_cuda_device(0),
              GENERATE(Settings(), Settings{.process_limit = Size(900 * MiB)}));
    const Allocation live(pool, 150 * MiB, nullptr);
    CHECK(dump_of(pool).devices.at(0).others_bytes() == 700 * MiB);
    CHECK_THROWS_WITH(pool.allocate(300 * MiB, nullptr),
                      says("memory outside the pool, which takes 700 MiB"));
    CHECK_THROWS_WITH(pool.allocate(2 * GiB, nullptr), says("cause is demand"));
  }
  cuMemFree(others);
}

TEST_CASE_METHOD(GpuTest, "a dump calls no driver, and outlasts one that has stalled",
                 "[scenarios][simulated]") {
  const std::string_view stalls = GENERATE("cuMemCreate", "cuEventRecord");
  const OwnedStream calm;
  const OwnedStream stuck;
  Pool pool = pool_of(256 * MiB, Upkeep::caller);
  const Allocation seen(pool, 10 * MiB, calm);
  std::latch has_stalled(1);
  std::atomic<bool> may_go{false};
  std::atomic<int> calls_by_dump{0};
  simulator->intercept(
      [&, dumper = std::this_thread::get_id(), is_first = true](std::string_view call) mutable {
        if (std::this_thread::get_id() == dumper) {
          ++calls_by_dump;
        } else if (call == stalls && std::exchange(is_first, false)) {
          has_stalled.count_down();
          may_go.wait(false);
        }
        return 0;
      });
  std::jthread worker([&] {
    pthread_setname_np(pthread_self(), "stalled");
    context->make_current();
    Allocation(pool, 64 * MiB, stuck).reset();
  });
  has_stalled.wait();
  const Dump dump = dump_of(pool);
  may_go = true;
  may_go.notify_all();
  worker.join();
  heal();

  CHECK(calls_by_dump == 0);
  CHECK_FALSE(dump.devices.at(0).is_complete);
  CHECK(dump.devices[0].live_bytes == 10 * MiB);
  CHECK_NOTHROW(dump.devices[0].validate());
  CHECK_THAT(dump.locks.at(0).holders.at(0), says("(stalled)"));
}

TEST_CASE_METHOD(GpuTest, "a dump sees freed pages go from awaiting to cached", "[scenarios]") {
  const OwnedStream stream;
  Pool pool = pool_of(256 * MiB);
  Allocation block(pool, 64 * MiB, stream);
  Gate gate(*context, stream);
  block.reset();
  CHECK(dump_of(pool).devices.at(0).awaiting_bytes == 64 * MiB);
  gate.open();
  synchronize(stream);
  CHECK(eventually([&] { return dump_of(pool).devices[0].cached_bytes == 64 * MiB; }));
}

}  // namespace
}  // namespace jitalloc::test

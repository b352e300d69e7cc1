#include <latch>

#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "scenario 5: new streams strand nothing", "[scenarios]") {
  // After a stall of a second the service thread pools the lanes, and one stream then takes all.
  Pool pool = pool_of(4 * GiB, Upkeep::caller);
  for (int round = 0; round < 32; ++round) {
    const std::array<OwnedStream, 2> streams;
    for (const OwnedStream& stream : streams) paint(Allocation(pool, 64 * MiB, stream), 1);
    for (const OwnedStream& stream : streams) synchronize(stream);
  }
  CHECK(pool.statistics().peak_physical_bytes <= 128 * MiB);
}

TEST_CASE_METHOD(GpuTest, "scenario 6: a declared use outlasts the free", "[scenarios]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(64 * MiB);
  // A promised stream's use may be declared before its work is queued.
  const bool promised = GENERATE(false, true);
  if (promised) pool.promise_stream(b);
  Allocation block(pool, 64 * MiB, a);
  paint(block, 1);
  rig::order_after(b, a);
  const Gate gate(*context, b, 50ms);
  if (promised) block.declare_use(b);
  const Sample copy(*context, block.data(), block.size(), b);
  if (!promised) block.declare_use(b);
  block.reset();

  paint(Allocation(pool, 64 * MiB, a), 255);
  synchronize(a);
  synchronize(b);
  CHECK(copy.is_all(1));
}

TEST_CASE_METHOD(GpuTest, "scenario 7: pending work survives splits and merges", "[scenarios]") {
  const OwnedStream a;
  const OwnedStream b;
  const OwnedStream c;
  Pool pool = pool_of(64 * MiB);
  std::array halves{Allocation(pool, 32 * MiB, a), Allocation(pool, 32 * MiB, a)};
  const Gate gate(*context, a, 50ms);
  for (Allocation& half : halves) {
    paint(half, 1);
    half.reset();
  }
  const Allocation on_b(pool, 48 * MiB, b);
  const Allocation on_c(pool, 16 * MiB, c);
  paint(on_b, 2);
  paint(on_c, 3);
  synchronize(c);
  synchronize(b);
  synchronize(a);
  CHECK(holds(on_b, 2, b));
  CHECK(holds(on_c, 3, c));
}

TEST_CASE_METHOD(GpuTest, "scenario 8: each thread's default stream is its own", "[scenarios]") {
  Pool pool = pool_of(GENERATE(4 * MiB, 64 * MiB));
  const bool first_has_exited = GENERATE(false, true);
  std::optional<Gate> gate;
  std::latch freed(1);
  std::latch done(1);
  std::jthread first([&] {
    context->make_current();
    Allocation block(pool, 4 * MiB, CU_STREAM_PER_THREAD);
    gate.emplace(*context, CU_STREAM_PER_THREAD, 50ms);
    paint(block, 1);
    block.reset();
    freed.count_down();
    if (!first_has_exited) done.wait();
  });
  first_has_exited ? first.join() : freed.wait();

  bool intact = false;
  std::jthread([&] {
    context->make_current();
    const Allocation block(pool, 4 * MiB, CU_STREAM_PER_THREAD);
    paint(block, 2);
    synchronize(CU_STREAM_PER_THREAD);
    cuCtxSynchronize();
    intact = holds(block, 2, CU_STREAM_PER_THREAD);
  }).join();
  done.count_down();
  CHECK(intact);
}

TEST_CASE_METHOD(GpuTest, "scenario 9: destroyed streams give their memory up", "[scenarios]") {
  Pool pool = pool_of(128 * MiB);
  std::optional<Gate> gate;
  std::vector<Stream> dead;
  {
    const std::array<OwnedStream, 8> streams;
    std::vector<Allocation> blocks;
    for (const OwnedStream& stream : streams)
      dead.push_back(blocks.emplace_back(pool, 16 * MiB, stream).stream());
    gate.emplace(*context, streams[0], 50ms);
    paint(blocks[0], 1);
  }
  const OwnedStream heir;
  if (simulator != nullptr) CHECK(dead[0] == heir);
  const Allocation all(pool, 128 * MiB, heir);
  paint(all, 2);
  synchronize(heir);
  cuCtxSynchronize();
  CHECK(holds(all, 2, heir));
}

}  // namespace
}  // namespace jitalloc::test

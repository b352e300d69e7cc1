#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "moving a page waits for nothing", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(66 * MiB);
  Allocation low(pool, 32 * MiB, stream);
  const Allocation wall(pool, 2 * MiB, stream);
  Allocation high(pool, 32 * MiB, stream);
  Gate gate(*context, stream);
  paint(low, 1);
  const Sample old_contents(*context, low.data(), low.size(), stream);
  low.reset();
  high.reset();
  const Allocation joined(pool, 64 * MiB, stream);
  paint(joined, 2);
  CHECK(gate.is_closed());
  gate.open();
  CHECK(holds(joined, 2, stream));
  CHECK(old_contents.is_all(1));
  pool.validate();
}

TEST_CASE_METHOD(GpuTest, "a free on another stream waits for the block's last tenant", "[gpu]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(8 * MiB);
  Allocation block(pool, 8 * MiB, a);
  const Gate gate(*context, a, 50ms);
  paint(block, 1);
  block.reset();
  block = {pool, 8 * MiB, a};
  block.set_stream(b);
  block.reset();

  block = {pool, 8 * MiB, b};
  paint(block, 2);
  synchronize(b);
  synchronize(a);
  CHECK(holds(block, 2, b));
}

TEST_CASE_METHOD(GpuTest, "a free that names no stream waits for all of them", "[gpu]") {
  if (simulator != nullptr) restart({.driver_version = GENERATE(13000, 12000)});
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(8 * MiB);
  Allocation block(pool, 8 * MiB, any_stream());
  const Gate gate(*context, a, 50ms);
  paint(block.data(), block.size(), 1, a);
  block.reset();

  block = {pool, 8 * MiB, GENERATE(true, false) ? any_stream() : b};
  paint(block.data(), block.size(), 2, b);
  synchronize(b);
  synchronize(a);
  CHECK(holds(block, 2, b));
}

TEST_CASE_METHOD(GpuTest, "a promised stream's hits make no driver call", "[gpu][simulated]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(8 * MiB, Upkeep::caller);
  pool.promise_stream(a);
  paint(Allocation(pool, 8 * MiB, a), 1);
  const simulator::WorkId painted = simulator->last_work();
  int calls = 0;
  simulator->intercept([&](std::string_view) { return ++calls; });
  for (int round = 0; round < 100; ++round) Allocation(pool, 8 * MiB, a).reset();
  heal();
  CHECK(calls == 0);

  const Allocation taken(pool, 8 * MiB, b);
  CHECK((!simulator->has_finished(painted) && simulator->precedes(painted, b)));
  CHECK_THROWS_AS(pool.promise_stream(CU_STREAM_PER_THREAD), InvalidArgument);
}

TEST_CASE_METHOD(GpuTest, "streams without end keep a bounded number of events",
                 "[gpu][simulated]") {
  Pool pool = pool_of(64 * MiB, Upkeep::caller);
  for (int round = 0; round < 2000; ++round) {
    const OwnedStream stream;
    Allocation(pool, MiB, stream).reset();
  }
  CHECK(simulator->holdings().events < 300);
  for (int tick = 0; tick < 20; ++tick) pool.maintain(Clock::now());
  CHECK(simulator->holdings().events == 0);
  pool.validate();
}

}  // namespace
}  // namespace jitalloc::test

#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "a capture reuses its frees only in dependency order", "[gpu]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(256 * MiB);
  const bool ordered = GENERATE(false, true);
  const Graph graph(a, [&] {
    rig::order_after(b, a);
    for (int layer = 0; layer < 10; ++layer) paint(Allocation(pool, 16 * MiB, a), 1);
    if (ordered) rig::order_after(b, a);
    paint(Allocation(pool, 16 * MiB, b), 2);
    rig::order_after(a, b);
  });
  CHECK(pool.statistics().graph_bytes == (ordered ? 16 : 32) * MiB);
  pool.validate();
}

TEST_CASE_METHOD(GpuTest, "graphs that share an arena share its memory", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(256 * MiB);
  const ArenaScope scope(pool.create_arena(ArenaKind::graph, "decode"));
  Allocation output;
  const Graph first(stream, [&] {
    output = {pool, 2 * MiB, stream};
    paint(output, 7);
    paint(Allocation(pool, 32 * MiB, stream), 1);
  });
  const Graph second(stream, [&] { paint(Allocation(pool, 32 * MiB, stream), 2); });
  const Allocation ordinary(pool, 8 * MiB, stream);
  first.launch(stream);
  second.launch(stream);
  CHECK(holds(output, 7, stream));
  const Statistics now = pool.statistics();
  CHECK(now.graph_bytes == 32 * MiB);
  CHECK(now.arenas.at(0).live_bytes == 2 * MiB);
}

TEST_CASE_METHOD(GpuTest, "a graph's memory outlasts it until its launches end", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(64 * MiB);
  std::optional<Graph> graph;
  Allocation output;
  graph.emplace(stream, [&] { paint(output = {pool, 64 * MiB, stream}, 1); });
  Gate gate(*context, stream);
  graph->launch(stream);
  output.set_stream(nullptr);
  output.reset();
  graph.reset();
  CHECK_THROWS_AS(pool.allocate(MiB, nullptr), OutOfMemory);
  gate.open();
  synchronize(stream);
  CHECK(eventually([&] { return pool.statistics().cached_bytes == 64 * MiB; }));
}

TEST_CASE_METHOD(GpuTest, "a use declared in a capture is held by the graph", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(64 * MiB);
  Allocation input(pool, 8 * MiB, nullptr);
  const Graph graph(stream, [&] {
    paint(input.data(), input.size(), 1, stream);
    input.declare_use(stream);
  });
  input.reset();
  CHECK(pool.trim() == 0);
  CHECK(pool.statistics().graph_bytes == 8 * MiB);
}

TEST_CASE_METHOD(GpuTest, "running out of memory leaves a capture valid", "[gpu]") {
  const OwnedStream stream;
  const OwnedStream busy;
  Pool pool = pool_of(64 * MiB);
  Allocation pending(pool, 48 * MiB, busy);
  const Gate gate(*context, busy);
  pending.reset();
  const Graph graph(stream, [&] {
    CHECK_THROWS_WITH(pool.allocate(32 * MiB, stream), says("48 MiB awaiting streams"));
    paint(Allocation(pool, 16 * MiB, stream), 1);
  });
  CHECK(gate.is_closed());
}

TEST_CASE_METHOD(GpuTest, "other threads do not disturb a global capture", "[gpu]") {
  const OwnedStream stream(CU_STREAM_DEFAULT);
  const OwnedStream other;
  Pool pool = pool_of(64 * MiB);
  Allocation on_legacy(pool, 4 * MiB, nullptr);
  const Graph graph(stream, [&] {
    paint(Allocation(pool, MiB, stream), 1);
    std::jthread([&] {
      on_legacy = {pool, 4 * MiB, nullptr};
      Allocation(pool, 32 * MiB, other).reset();
      pool.maintain(Clock::now() + 1h);
      pool.trim();
    }).join();
  });
  graph.launch(stream);
  synchronize(stream);
  on_legacy.reset();
  CHECK(Allocation(pool, 62 * MiB, other));
}

TEST_CASE_METHOD(GpuTest, "a promised stream captures once that is announced", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(64 * MiB);
  pool.promise_stream(stream);
  paint(Allocation(pool, 64 * MiB, stream), 1);
  std::optional<Graph> graph;
  {
    const CaptureScope announced(pool);
    synchronize(stream);
    graph.emplace(stream, [&] { paint(Allocation(pool, 32 * MiB, stream), 2); });
  }
  const Allocation outside(pool, 32 * MiB, stream);
  paint(outside, 3);
  graph->launch(stream);
  CHECK(holds(outside, 3, stream));
  CHECK_THROWS_AS(pool.end_capture(), InvalidArgument);
}

}  // namespace
}  // namespace jitalloc::test

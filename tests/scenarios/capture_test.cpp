#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "scenario 10: a block freed in a capture is withheld", "[scenarios]") {
  const OwnedStream c;
  const OwnedStream d;
  Pool pool = pool_of(64 * MiB);
  Allocation used(pool, MiB, c);
  Allocation outside;
  std::optional<Graph> graph;
  graph.emplace(
      c,
      [&] {
        paint(used, 1);
        used.reset();
        outside = {pool, MiB, d};
      },
      CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);

  const Allocation later(pool, MiB, c);
  paint(outside, 2);
  paint(later, 3);
  synchronize(d);
  graph->launch(c);
  CHECK(holds(later, 3, c));
  CHECK(holds(outside, 2, d));
  CHECK(pool.statistics().graph_bytes == MiB);
  graph.reset();
  CHECK(eventually([&] { return pool.statistics().graph_bytes == 0; }));
  pool.validate();
}

TEST_CASE_METHOD(GpuTest, "scenario 11: a forked stream allocates from its graph", "[scenarios]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(160 * MiB);
  std::optional<Graph> graph;
  graph.emplace(a, [&] {
    rig::order_after(b, a);
    const Allocation on_a(pool, 40 * MiB, a);
    Allocation on_b(pool, 40 * MiB, b);
    paint(on_a, 1);
    paint(on_b, 2);
    rig::order_after(a, b);
    on_b.set_stream(a);
  });
  const Allocation outside(pool, 80 * MiB, a);
  paint(outside, 3);
  for (int replay = 0; replay < 100; ++replay) graph->launch(a);
  CHECK(holds(outside, 3, a));
  CHECK(pool.statistics().graph_bytes == 80 * MiB);
  CHECK_THROWS_WITH(pool.allocate(MiB, a), says("80 MiB held by graphs") && says("\"graph "));

  graph.reset();
  CHECK(eventually([&] { return pool.statistics().graph_bytes == 0; }));
  CHECK(Allocation(pool, 80 * MiB, b));
}

}  // namespace
}  // namespace jitalloc::test

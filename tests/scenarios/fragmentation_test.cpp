#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE_METHOD(GpuTest, "scenario 1: scattered holes serve one large request", "[scenarios]") {
  const OwnedStream stream;
  Pool pool = pool_of(512 * MiB);
  std::vector<Allocation> blocks;
  for (unsigned char i = 0; i < 64; ++i) paint(blocks.emplace_back(pool, 8 * MiB, stream), i);
  for (std::size_t i = 0; i < 64; i += 2) blocks[i].reset();

  const Allocation large(pool, 256 * MiB, stream);
  paint(large, 255);
  CHECK(holds(large, 255, stream));
  for (unsigned char i = 1; i < 64; i += 2) CHECK(holds(blocks[i], i, stream));
  pool.validate();
}

TEST_CASE_METHOD(GpuTest, "scenario 2: holes smaller than a page are reported as trapped",
                 "[scenarios]") {
  Pool pool = pool_of(256 * MiB);
  std::vector<Allocation> blocks;
  for (int i = 0; i < 1024; ++i) blocks.emplace_back(pool, 256 * KiB, nullptr);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (i % 8 != 0) blocks[i].reset();
  }
  CHECK_THROWS_WITH(pool.allocate(128 * MiB, nullptr),
                    says("asked for 128 MiB") && says("32 MiB is live") &&
                        says("224 MiB trapped in partly used pages"));
}

TEST_CASE_METHOD(GpuTest, "scenario 3: a cached block does not count against a larger one",
                 "[scenarios]") {
  Pool pool = pool_of(GiB);
  Allocation(pool, 512 * MiB, nullptr).reset();
  CHECK(Allocation(pool, 768 * MiB, nullptr));
  CHECK(pool.statistics().peak_physical_bytes <= GiB);
  if (simulator != nullptr) CHECK(simulator->peak_bytes(0) <= GiB);
}

TEST_CASE_METHOD(GpuTest, "scenario 4: memory freed behind running work is usable", "[scenarios]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(512 * MiB);
  Allocation first(pool, 400 * MiB, a);
  Gate gate(*context, a);
  paint(first, 1);
  first.reset();
  paint(Allocation(pool, 400 * MiB, a), 1);

  const Allocation second(pool, 400 * MiB, b);
  paint(second, 2);
  CHECK(gate.is_closed());
  gate.open();
  synchronize(b);
  synchronize(a);
  CHECK(holds(second, 2, b));
}

TEST_CASE_METHOD(GpuTest, "scenario 27: addresses stay mapped until their work ends",
                 "[scenarios]") {
  const OwnedStream a;
  const OwnedStream b;
  Pool pool = pool_of(128 * MiB);
  Allocation block(pool, 64 * MiB, a);
  // The block after it leaves a gap, which its pages can only be moved across.
  Allocation wall(pool, 2 * MiB, a);
  const Gate gate(*context, a, 100ms);
  paint(block, 1);
  const Sample written(*context, block.data(), block.size(), a);
  block.reset();

  SECTION("trim") {
    std::size_t released = 0;
    std::jthread([&] { released = pool.trim(); }).join();
    CHECK(released == 64 * MiB);
  }
  SECTION("a move") {
    std::jthread([&] { block = {pool, 126 * MiB, b}; }).join();
    CHECK(pool.statistics().pages.moved == 32);
    paint(block, 2);
    CHECK(holds(block, 2, b));
  }
  SECTION("the whole limit") {
    wall.reset();
    std::jthread([&] { block = {pool, 128 * MiB, b}; }).join();
    paint(block, 2);
    CHECK(holds(block, 2, b));
  }
  synchronize(a);
  CHECK(written.is_all(1));
}

}  // namespace
}  // namespace jitalloc::test

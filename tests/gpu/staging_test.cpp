#include "jitalloc/tests/support/gpu_test.hpp"
#include "jitalloc/tests/support/random_shapes.hpp"

namespace jitalloc::test {
namespace {

Pool pinned_pool_of(Size limit) { return Pool(make_cuda_device(pinned_for(0)), {.limit = limit}); }

TEST_CASE_METHOD(GpuTest, "scenario 20: pinned memory is not rounded to a power of two",
                 "[scenarios]") {
  Pool pinned = pinned_pool_of(200 * MiB);
  {
    const Allocation larger(pinned, 129 * MiB, nullptr);
    const Allocation smaller(pinned, 65 * MiB, nullptr);
    larger.bytes().back() = smaller.bytes().front() = std::byte{1};
    CHECK(pinned.statistics().physical_bytes <= 196 * MiB);
    CHECK_THROWS_WITH(Allocation(pinned, 9 * MiB, nullptr), says("device 0's pinned memory"));
  }
  pinned.trim();
  CHECK(pinned.statistics().physical_bytes == 0);
}

TEST_CASE_METHOD(GpuTest,
                 "pinned memory is not reused before its copy ends, even on its own stream",
                 "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(16 * MiB);
  Pool pinned = pinned_pool_of(4 * MiB);
  const bool promised = GENERATE(false, true);
  if (promised) pinned.promise_stream(stream);
  const Allocation block(pool, 4 * MiB, stream);
  {
    const Allocation first(pinned, 4 * MiB, stream);
    std::ranges::fill(first.bytes(), std::byte{1});
    pinned.hardware().copy_to_device(block.bytes().data(), first.bytes(), stream);
  }
  const Allocation second(pinned, 4 * MiB, stream);
  std::ranges::fill(second.bytes(), std::byte{2});
  CHECK(holds(block, 1, stream));
}

TEST_CASE_METHOD(GpuTest, "any view makes the round trip, in many chunks", "[gpu]") {
  Pool pool = pool_of(64 * MiB);
  Pool pinned = pinned_pool_of(2 * MiB);
  Stager stager(pinned);
  const OwnedStream stream;
  RandomShapes random(5);
  for (int round = 0; round < 60; ++round) {
    const ElementType type =
        round % 3 == 0 ? ElementType{ElementKind::opaque, 4000} : random.type();
    const auto extents = random.extents(round % 3 == 0 ? 500 : 40'000);
    const Shape from = round % 5 == 0 ? random.tangle(type, extents) : random.layout(type, extents);
    const Shape to = random.layout(type, extents);
    std::vector<std::byte> source = noise(from.end_byte(), 1);
    std::vector<std::byte> actual(to.end_byte());
    std::vector<std::byte> expected(to.end_byte());
    copy_naively({expected, to}, {source, from});

    const Allocation block(pool, from.dense_bytes(), stream);
    stager.upload(block.bytes(), {source, from}, stream);
    std::memset(source.data(), 0, source.size());
    stager.download({actual, to}, block.bytes(), stream);
    REQUIRE(std::memcmp(actual.data(), expected.data(), actual.size()) == 0);
  }
}

TEST_CASE_METHOD(GpuTest, "staging pins a bounded amount, however much is sent", "[gpu]") {
  Pool pool = pool_of(256 * MiB);
  Pool pinned = pinned_pool_of(GiB);
  Stager stager(pinned);
  const OwnedStream stream;
  const Allocation block(pool, 100 * MiB, stream);
  const std::byte seven{7};
  const std::int64_t each = GENERATE(100 * MiB, MiB / 4);
  for (std::size_t at = 0; at < block.size(); at += std::size_t(each)) {
    stager.upload(block.bytes().subspan(at), {{&seven, 1}, Shape({}, {each}, {0})}, stream);
  }
  CHECK(holds(block, 7, stream));
  CHECK(pinned.statistics().peak_physical_bytes <= 20 * MiB);
}

TEST_CASE_METHOD(GpuTest, "an upload does not wait for its stream", "[gpu]") {
  Pool pool = pool_of(64 * MiB);
  Pool pinned = pinned_pool_of(64 * MiB);
  Stager stager(pinned);
  const OwnedStream stream;
  const Allocation block(pool, 12 * MiB, stream);
  Allocation(pinned, 16 * MiB, stream).reset();  // mapping a page may wait on a real GPU
  const auto data = NoncopyableBuffer::filled(block.size(), std::uint8_t{3});
  Gate gate(*context, stream);
  stager.upload(block.bytes(), data.view(Shape({}, {12 * MiB})), stream);
  CHECK(gate.is_closed());
  gate.open();
  CHECK(holds(block, 3, stream));
}

TEST_CASE_METHOD(GpuTest, "a mistaken transfer moves nothing", "[gpu]") {
  Pool pool = pool_of(16 * MiB);
  Pool pinned = pinned_pool_of(16 * MiB);
  Stager stager(pinned);
  const OwnedStream stream;
  const Allocation block(pool, 100, stream);
  PoolResource resource(pinned);
  auto host = NoncopyableBuffer::filled(100, 0.0F, {&resource});
  paint(block, 1);
  CHECK_THROWS_WITH(stager.upload(block.bytes(), host.view(Shape(kFloat, {26})), stream),
                    says("needs 104 bytes"));
  CHECK_THROWS_WITH(
      stager.download(host.mutable_view(Shape(kFloat, {5}, {0})), block.bytes(), stream),
      says("overlaps itself"));
  const Graph graph(stream, [&] {
    CHECK_THROWS_WITH(stager.upload(block.bytes(), host.view(Shape(kFloat, {5})), stream),
                      says("captured"));
  });
  CHECK(holds(block, 1, stream));
  CHECK(host.view<float>()[0] == 0);
  CHECK_THROWS_AS(PoolResource(pool), InvalidArgument);
}

TEST_CASE_METHOD(GpuTest, "an old driver says why it cannot pin", "[gpu][simulated]") {
  restart({.driver_version = 12000});
  CHECK_THROWS_WITH(pinned_pool_of(MiB), says("12.2"));
}

}  // namespace
}  // namespace jitalloc::test

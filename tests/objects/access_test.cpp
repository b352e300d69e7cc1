#include <cstring>
#include <future>

#include "jitalloc/tests/support/object_test.hpp"

namespace jitalloc::test {
namespace {

using enum AccessMode;

TEST_CASE_METHOD(ObjectTest, "only what is stale is copied", "[objects]") {
  const Shape matrix(ElementType::of<int>(), {100, 256});
  const ObjectId object = store.create(matrix);
  const auto moved = [&] {
    return std::pair(store.statistics().uploaded_bytes, store.statistics().downloaded_bytes);
  };
  using Moved = decltype(moved());
  CHECK(store.statistics().host_bytes + store.statistics().device_bytes == 0);
  store.prefetch(object, gpu);
  CHECK(first_byte(object) == 0);
  CHECK(moved() == Moved{0, 102400});
  CHECK(store.placement(object) == Placement{true, true, 0});

  *store.access({object, write, matrix.sliced(0, 7, 8)}, Side::host()).data<int>() = 5;
  CHECK(store.placement(object) == Placement{true, false, 0});
  store.prefetch(object, gpu);
  store.prefetch(object, gpu);
  CHECK(moved() == Moved{1024, 102400});

  paint(store.access({object, write, matrix.sliced(0, 0, 2)}, gpu).data(), 2048, 9, stream);
  CHECK(store.placement(object) == Placement{false, true, 0});
  CHECK(first_byte(object) == 9);
  CHECK(store.access({object, read}, Side::host()).data<int>()[7L * 256] == 5);
  CHECK(moved() == Moved{1024, 102400 + 2048});

  store.access({object, overwrite}, Side::host()).release();
  store.access({object, overwrite}, gpu).release();
  CHECK(moved() == Moved{1024, 102400 + 2048});
  CHECK(store.statistics().groups.at(0).shape == "i32[100,256]");
}

TEST_CASE_METHOD(ObjectTest, "overwriting a view with gaps keeps the gaps", "[objects]") {
  const ObjectId object = painted(16, 3);
  *store.access({object, overwrite, bytes_shape(16).sliced(0, 0, 16, 15)}, Side::host())
       .data<char>() = 4;
  CHECK(store.access({object, read}, Side::host()).data<char>()[1] == 3);
}

TEST_CASE_METHOD(ObjectTest, "scenario 6: a writer follows the last writer and every reader",
                 "[objects]") {
  const ObjectId object = painted(4 * MiB, 1);
  const std::array<OwnedStream, 2> readers;
  std::vector<Sample> samples;
  Gate gate(*context, readers[0]);
  for (const OwnedStream& reader : readers) {
    samples.emplace_back(*context, store.access({object, read}, {0, reader}).data(), 4 * MiB,
                         reader);
  }
  paint(store.access({object, overwrite}, gpu).data(), 4 * MiB, 2, stream);
  gate.open();
  CHECK(device_holds(object, 2, stream));
  CHECK((samples[0].is_all(1) && samples[1].is_all(1)));
}

TEST_CASE_METHOD(ObjectTest, "one call prepares operands that share an object", "[objects]") {
  const ObjectId x = painted(64, 1);
  const ObjectId y = painted(64, 2);
  const auto operands = store.prepare({{y, read}, {x, read}, {x, overwrite}}, Side::host());
  CHECK(operands[1].data() == operands[2].data());
  CHECK(*operands[0].data<char>() + *operands[1].data<char>() == 3);
}

TEST_CASE_METHOD(ObjectTest, "a call that fails marks nothing as overwritten", "[objects]") {
  const ObjectId kept = painted(64, 7);
  const ObjectId other = painted(64, 1);
  CHECK_THROWS_WITH(
      store.prepare({{kept, overwrite}, {other, read, bytes_shape(65)}}, Side::host()),
      says("reaches past"));
  CHECK(first_byte(kept) == 7);
  store.validate();
}

TEST_CASE_METHOD(ObjectTest, "mistakes about objects get clear errors", "[objects]") {
  const ObjectId gone = store.create(bytes_shape(8));
  store.destroy(gone);
  const ObjectId heir = store.create(bytes_shape(8));
  CHECK(index_of(heir) == index_of(gone));
  for (const ObjectId bad : {gone, ObjectId{}, ObjectId{1}, ObjectId{~0ULL}}) {
    CHECK_THROWS_WITH(store.access({bad, read}, gpu), says("stale"));
    CHECK_THROWS_WITH(store.destroy(bad), says("stale"));
  }
  CHECK_THROWS_WITH(store.create(bytes_shape(8).sliced(0, 0, 8, 2)), says("dense"));
  CHECK_THROWS_AS(store.access({heir, read}, {-7}), InvalidArgument);
  const Graph graph(stream, [&] {
    CHECK_THROWS_WITH(store.access({heir, read}, gpu), says("pin it"));
  });

  ObjectStore rival([this](int ordinal) -> Pool& { return pool_for(ordinal); });
  CHECK_THROWS_WITH(rival.prefetch(rival.create(bytes_shape(8)), gpu), says("another store"));

  const Access held = store.access({heir, write}, gpu);
  CHECK_THROWS_AS(store.access({heir, read}, Side::host()), LockOrderError);
  auto late = std::async([&] {
    store.access({heir, read}, Side::host(), Clock::now() + 2ms).release();
  });
  CHECK_THROWS_AS(late.get(), TimedOut);
}

TEST_CASE_METHOD(ObjectTest, "a destroyed object lasts as long as its pins and accesses",
                 "[objects]") {
  const ObjectId object = painted(4 * MiB, 6);
  Pin pin = store.pin(object, gpu);
  Access access = store.access({object, read}, gpu);
  store.destroy(object);
  CHECK_THROWS_AS(store.shape(object), InvalidArgument);
  access.release();
  CHECK(pool_for(0).statistics().live_bytes == 4 * MiB);
  std::thread([&] { pin.reset(); }).join();
  CHECK(pool_for(0).statistics().live_bytes == 0);
  CHECK(store.statistics().objects == 0);
}

TEST_CASE_METHOD(ObjectTest, "another GPU gets an object by way of the host",
                 "[objects][simulated]") {
  const ObjectId object = painted(4 * MiB, 8);
  const rig::Context second(1);
  const OwnedStream there;
  const Sample sample(*context, store.access({object, read}, {1, there}).data(), 4 * MiB, there);
  synchronize(there);
  CHECK(sample.is_all(8));
  CHECK(store.placement(object) == Placement{true, true, 1});
  CHECK(pool_for(0).statistics().live_bytes == 0);
  const Pin pin = store.pin(object, {1, there});
  CHECK_THROWS_WITH(store.prefetch(object, gpu), says("pinned to"));
  context->make_current();
}

TEST_CASE_METHOD(ObjectTest, "a host external is up to date when it is handed back", "[objects]") {
  std::vector<unsigned char> buffer(64, 1);
  int seen_at_release = 0;
  const ObjectId object = store.adopt(buffer.data(), bytes_shape(64), Side::host(),
                                      [&] { seen_at_release = buffer[0]; });
  CHECK_THROWS_WITH(store.adopt(&buffer[63], bytes_shape(1), Side::host()),
                    says("adopted already"));
  CHECK(store.access({object, read}, Side::host()).data() == buffer.data());
  CHECK(device_holds(object, 1, stream));
  paint(store.access({object, write}, gpu).data(), 64, 2, stream);
  CHECK(store.statistics().external_bytes == 64);
  store.destroy(object);
  CHECK(seen_at_release == 2);
  store.destroy(store.adopt(buffer.data(), bytes_shape(64), Side::host()));
}

TEST_CASE_METHOD(ObjectTest, "a device external is ordered, and never spilled or freed",
                 "[objects]") {
  limit_to(8 * MiB);
  const Allocation block(pool_for(0), 8 * MiB, stream);
  paint(block, 3);
  bool released = false;
  const ObjectId object =
      store.adopt(block.data(), bytes_shape(8 * MiB), gpu, [&] { released = true; });
  CHECK(device_holds(object, 3, OwnedStream()));
  CHECK_THROWS_AS(Allocation(pool_for(0), 1, stream), OutOfMemory);
  std::memset(store.access({object, overwrite}, Side::host()).data(), 4, 8 * MiB);
  store.destroy(object);
  CHECK(released);
  CHECK(holds(block, 4, stream));
}

}  // namespace
}  // namespace jitalloc::test

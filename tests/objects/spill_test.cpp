#include <future>
#include <latch>

#include "jitalloc/tests/support/object_test.hpp"
#include "jitalloc/tools/bench/sweeps.hpp"

namespace jitalloc::test {
namespace {

using enum AccessMode;

TEST_CASE_METHOD(ObjectTest, "a raw allocation spills idle objects, and no others", "[objects]") {
  limit_to(16 * MiB);
  const std::array all{painted(4 * MiB, 1), painted(4 * MiB, 2), painted(4 * MiB, 3),
                       painted(4 * MiB, 4)};
  const Access busy = store.access({all[0], read}, gpu);
  const Pin pinned = store.pin(all[1], gpu);
  CHECK(first_byte(all[2]) == 3);
  CHECK_THROWS_AS(Allocation(pool_for(0), 17 * MiB, stream), OutOfMemory);
  CHECK(store.statistics().spills == 0);

  const bool waits = GENERATE(false, true);
  const Allocation raw = waits ? Allocation(pool_for(0), 8 * MiB, stream, kNever)
                               : Allocation(pool_for(0), 8 * MiB, stream);
  paint(raw, 9);
  CHECK(store.statistics().downloaded_bytes == 8 * MiB);  // the clean one was not copied again
  CHECK_THROWS_AS(Allocation(pool_for(0), 1, stream), OutOfMemory);
  CHECK_THROWS_AS(store.prefetch(all[3], gpu), OutOfMemory);
  CHECK(first_byte(all[3]) == 4);
}

TEST_CASE_METHOD(ObjectTest, "scenario 2: spilling small objects frees the pages they trap",
                 "[objects]") {
  limit_to(256 * MiB);
  std::vector<ObjectId> all;
  for (int i = 0; i < 1024; ++i)
    all.push_back(painted(256 * KiB, static_cast<unsigned char>(i / 8)));
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i % 8 != 0) store.destroy(all[i]);
  }
  const Allocation large(pool_for(0), 128 * MiB, stream);
  paint(large, 255);
  for (std::size_t i = 0; i < all.size(); i += 8)
    REQUIRE(device_holds(all[i], static_cast<unsigned char>(i / 8), stream));
}

TEST_CASE_METHOD(ObjectTest, "scenario 17: of two threads that wait on each other, one retries",
                 "[objects]") {
  limit_to(256 * MiB);
  std::vector<ObjectId> all;
  for (unsigned char value = 0; value < 4; ++value) all.push_back(painted(100 * MiB, value));
  std::latch both_hold(2);
  const auto work = [&](unsigned char own) {
    context->make_current();
    const OwnedStream mine;
    for (int retries = 0;; ++retries) {
      try {
        const Access first = store.access({all[own], read}, {0, mine});
        if (retries == 0) both_hold.arrive_and_wait();
        return device_holds(all[own + 2], own + 2, mine) && device_holds(all[own], own, mine)
                   ? retries
                   : -100;
      } catch (const Retry&) {
        continue;
      }
    }
  };
  auto other = std::async(std::launch::async, work, 1);
  const int own_retries = work(0);
  CHECK(own_retries + other.get() == 1);
  CHECK_THROWS_AS(store.prefetch(store.create(bytes_shape(300 * MiB)), gpu), OutOfMemory);
}

TEST_CASE_METHOD(ObjectTest, "an access waits for memory that another thread's access holds",
                 "[objects]") {
  limit_to(8 * MiB);
  const ObjectId wanted = painted(8 * MiB, 1);
  Access held = store.access({painted(8 * MiB, 2), read}, gpu);
  CHECK_THROWS_AS(store.prefetch(wanted, gpu), OutOfMemory);
  CHECK_THROWS_AS(std::async([&] { store.prefetch(wanted, gpu, Clock::now() + 5ms); }).get(),
                  TimedOut);
  auto waiter = std::async(std::launch::async, [&] { store.prefetch(wanted, gpu); });
  CHECK(waiter.wait_for(20ms) == std::future_status::timeout);
  held.release();
  waiter.get();
  CHECK(device_holds(wanted, 1, stream));
}

TEST_CASE_METHOD(ObjectTest, "a failed spill or fetch loses nothing", "[objects][simulated]") {
  limit_to(8 * MiB);
  const ObjectId first = painted(8 * MiB, 1);
  fail("cuMemcpyDtoHAsync");
  CHECK_THROWS_AS(painted(8 * MiB, 2), OutOfMemory);
  heal();
  const ObjectId second = painted(8 * MiB, 2);
  fail("cuMemcpyHtoDAsync");
  CHECK_THROWS_AS(store.prefetch(first, gpu), DeviceFailure);
  heal();
  CHECK((device_holds(first, 1, stream) && device_holds(second, 2, stream)));
}

TEST_CASE_METHOD(ObjectTest, "a spill needs no pinned memory but its own", "[objects]") {
  limit_to(16 * MiB);
  const ObjectId object = painted(16 * MiB, 1);
  Pool& pinned = pool_for(pinned_for(0));
  pinned.set_limit(pinned.statistics().physical_bytes);
  REQUIRE_THROWS_AS(Allocation(pinned, 1, stream), OutOfMemory);
  const Allocation raw(pool_for(0), 16 * MiB, stream);
  CHECK(first_byte(object) == 1);
}

TEST_CASE_METHOD(ObjectTest, "repeated sweeps move little more than they must", "[objects]") {
  constexpr std::size_t kFit = 8;
  const std::size_t layers = GENERATE(10, 16, 32);
  const std::vector<std::size_t> order = bench::sweeps(layers, 12, GENERATE(false, true));
  limit_to(kFit * 2 * MiB);
  std::vector<ObjectId> all;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    all.push_back(store.create(bytes_shape(2 * MiB)));
    *store.access({all.back(), overwrite}, Side::host()).data<char>() = 1;
  }
  for (const std::size_t layer : order) store.prefetch(all[layer], gpu);
  CHECK(store.statistics().uploaded_bytes / (2 * MiB) * 4 <=
        bench::fewest_fetches(order, kFit) * 5);
  CHECK(store.statistics().downloaded_bytes == 0);
}

}  // namespace
}  // namespace jitalloc::test

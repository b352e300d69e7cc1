#include <future>

#include "jitalloc/tests/support/host_pool.hpp"

namespace jitalloc::test {
namespace {

Refusal refusal_of(const std::function<void()>& request) {
  try {
    request();
  } catch (const OutOfMemory& error) {
    return error.refusal();
  }
  throw std::logic_error("the request was served");
}

TEST_CASE("a reservation is kept from others, and serves its own scope", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Arena task = pool.reserve(48 * MiB, "the task");
  CHECK(pool.statistics().reserved_bytes == 48 * MiB);
  CHECK(pool.statistics().peak_live_bytes == 0);
  CHECK_THROWS_WITH(pool.allocate(32 * MiB, nullptr),
                    says("48 MiB reserved") && says("\"the task\" holds 48 MiB"));

  const Allocation rest(pool, 16 * MiB, nullptr);
  Allocation survivor;
  {
    const ArenaScope scope(task);
    survivor = {pool, 8 * MiB, nullptr};
    CHECK(Allocation(pool, 40 * MiB, host_stream(1)));
  }
  task = {};
  CHECK(Allocation(pool, 40 * MiB, nullptr));
  pool.validate();
}

TEST_CASE("a reservation's own holes do not shrink it", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  const ArenaScope scope(pool.reserve(64 * MiB));
  std::vector<Allocation> blocks;
  for (int i = 0; i < 16; ++i) blocks.emplace_back(pool, 4 * MiB, nullptr);
  for (std::size_t i = 0; i < blocks.size(); i += 2) blocks[i].reset();
  CHECK(Allocation(pool, 32 * MiB, nullptr));
  pool.validate();
}

TEST_CASE("an arena borrows what it lacks, and means nothing to another pool", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Pool other = host_pool(64 * MiB);
  Allocation(pool, 64 * MiB, nullptr).reset();
  const ArenaScope scope(pool.reserve(8 * MiB));
  CHECK(Allocation(pool, 64 * MiB, nullptr));
  CHECK(Allocation(other, 8 * MiB, nullptr));
  CHECK(other.statistics().cached_bytes == 8 * MiB);
}

TEST_CASE("a request with a deadline waits for a free", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Allocation hog(pool, 48 * MiB, nullptr);
  const bool reserves = GENERATE(false, true);
  auto waiter = std::async(std::launch::async, [&] {
    if (reserves) return pool.reserve_until(32 * MiB, kNever).id() != kDefaultArena;
    return Allocation(pool, 32 * MiB, host_stream(1), kNever).size() == 32 * MiB;
  });
  CHECK(waiter.wait_for(20ms) == std::future_status::timeout);
  CHECK(Allocation(pool, 8 * MiB, nullptr));
  hog.reset();
  CHECK(waiter.get());
  pool.validate();
}

TEST_CASE("a wait that fails says why", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  const Allocation hog(pool, 48 * MiB, nullptr);
  std::stop_source stop;
  stop.request_stop();
  CHECK(refusal_of([&] { std::ignore = pool.reserve_until(32 * MiB, Clock::now() + 5ms); }) ==
        Refusal::deadline_passed);
  CHECK(refusal_of([&] { std::ignore = pool.reserve_until(32 * MiB, kNever, stop.get_token()); }) ==
        Refusal::cancelled);
  CHECK(refusal_of([&] { std::ignore = pool.reserve_until(65 * MiB, kNever); }) ==
        Refusal::does_not_fit);
  CHECK(pool.statistics().arenas.empty());
}

TEST_CASE("small reservations do not starve a large one", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Arena small = pool.reserve(16 * MiB);
  auto large = std::async(std::launch::async, [&] { return pool.reserve_until(64 * MiB, kNever); });
  // Each is taken before the last is dropped, so the pool is never empty.
  CHECK(eventually([&] {
    try {
      small = pool.reserve_until(16 * MiB, Clock::now() + 5ms);
      return false;
    } catch (const OutOfMemory&) {
      return true;
    }
  }));
  small = {};
  CHECK(large.get().id() != kDefaultArena);
}

}  // namespace
}  // namespace jitalloc::test

#include "jitalloc/locking/hierarchy.hpp"

#include <future>

#include "jitalloc/config/error.hpp"
#include "jitalloc/locking/waits.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

constexpr LockMode kRead = LockMode::read;
constexpr LockMode kWrite = LockMode::write;

struct Locks {
  bool others_can_take(const LockRequest& request) {
    return std::async(std::launch::async, [&] { return bool(locks.try_lock(request)); }).get();
  }

  // Returns once that thread is waiting for the lock.
  std::future<void> queue_for(const LockRequest& request) {
    auto waiter = std::async(std::launch::async, [this, request] { locks.lock(request).unlock(); });
    REQUIRE(eventually([] { return !current_waits().empty(); }));
    return waiter;
  }

  // Has another thread hold the lock, until the result is destroyed.
  std::jthread hold_elsewhere(const LockRequest& request) {
    std::promise<void> held;
    auto is_held = held.get_future();
    std::jthread holder(
        [this, request, held = std::move(held)](const std::stop_token& stop) mutable {
          const LockGuard guard = locks.lock(request);
          held.set_value();
          eventually([&] { return stop.stop_requested(); });
        });
    is_held.wait();
    return holder;
  }

  LockHierarchy locks;
  const ObjectId low = locks.attach();
  const ObjectId high = locks.attach();
  const Shape matrix{ElementType::of<float>(), {8, 8}};
  const Shape top = matrix.sliced(0, 0, 4);
  const Shape bottom = matrix.sliced(0, 4, 8);
  const Shape left = matrix.sliced(1, 0, 4);
  const Shape right = matrix.sliced(1, 4, 8);
};

TEST_CASE_METHOD(Locks, "each level takes the ones that it implies", "[locking]") {
  LockGuard guard = locks.lock(LockRequest::of(low, top, kWrite));
  CHECK(others_can_take(LockRequest::of(low, kRead)));
  CHECK(!others_can_take(LockRequest::of(low, kWrite)));
  CHECK(others_can_take(LockRequest::of(high, kWrite)));
  CHECK(!others_can_take(LockRequest::global(kWrite)));
  guard = locks.lock(LockRequest::externals(kWrite));
  CHECK(!others_can_take(LockRequest::externals(kRead)));
  CHECK(!others_can_take(LockRequest::global(kWrite)));
  guard.unlock();
  guard = locks.lock(LockRequest::global(kWrite));
  CHECK(!others_can_take(LockRequest::of(high, top, kRead)));
  CHECK(locks.lock(LockRequest::of(low, kWrite)));
}

TEST_CASE_METHOD(Locks, "only overlapping views conflict", "[locking]") {
  const LockGuard columns = locks.lock(LockRequest::of(low, left, kWrite));
  CHECK(others_can_take(LockRequest::of(low, right, kWrite)));
  CHECK(!others_can_take(LockRequest::of(low, top, kRead)));
  const LockGuard rows = locks.lock(LockRequest::of(high, top, kRead));
  CHECK(others_can_take(LockRequest::of(high, bottom, kWrite)));
  CHECK(others_can_take(LockRequest::of(high, left, kRead)));
  CHECK(!others_can_take(LockRequest::of(high, left, kWrite)));
}

TEST_CASE_METHOD(Locks, "a lock out of order is an error that names both", "[locking]") {
  LockGuard guard = locks.lock(LockRequest::of(high, kRead));
  CHECK_THROWS_WITH(
      locks.lock(LockRequest::of(low, kWrite)),
      says("the object write lock of object 0 while holding the object read lock of object 1"));
  CHECK(locks.try_lock(LockRequest::of(low, kWrite)));
  CHECK_THROWS_WITH(locks.lock(LockRequest::of(high, kWrite)), says("upgraded"));
  CHECK_THROWS_WITH(locks.lock(LockRequest::global(kWrite)),
                    says("global write lock while holding the object read"));
  CHECK(!locks.try_lock(LockRequest::of(high, kWrite)));
  guard = locks.lock(LockRequest::externals(kRead));
  CHECK_THROWS_WITH(locks.lock(LockRequest::of(low, top, kRead)), says("comes last"));
  CHECK_THROWS_AS(locks.lock(LockRequest::externals(kWrite)), LockOrderError);
  guard.unlock();
  guard = locks.lock(LockRequest::of(low, top, kRead));
  CHECK_THROWS_WITH(locks.lock(LockRequest::of(low, left, kWrite)),
                    says("f32[4,8]") && says("f32[8,4]"));
  guard.unlock();
  CHECK(others_can_take(LockRequest::global(kWrite)));
}

TEST_CASE_METHOD(Locks, "a nested view out of order fails only on a real conflict", "[locking]") {
  const std::jthread other = hold_elsewhere(LockRequest::of(low, top, kWrite));
  const LockGuard outer = locks.lock(LockRequest::of(high, top, kWrite));
  CHECK(locks.lock(LockRequest::of(low, bottom, kWrite)));
  CHECK_THROWS_WITH(locks.lock(LockRequest::of(low, left, kRead)), says("out of order"));
}

TEST_CASE_METHOD(Locks, "a waiting writer holds back new readers, but not nested ones",
                 "[locking]") {
  LockGuard reading = locks.lock(LockRequest::of(low, top, kRead));
  auto writer = queue_for(LockRequest::of(low, matrix, kWrite));
  CHECK(!others_can_take(LockRequest::of(low, bottom, kRead)));
  CHECK(locks.lock(LockRequest::of(low, bottom, kRead)));
  reading.unlock();
  writer.get();
}

TEST_CASE_METHOD(Locks, "a global writer steps back for a long reader", "[locking]") {
  LockGuard reading = locks.lock(LockRequest::global(kRead));
  CHECK(!std::async([&] {
           return bool(locks.lock(LockRequest::global(kWrite), Clock::now() + 2ms));
         }).get());
  auto writer = queue_for(LockRequest::global(kWrite));
  CHECK(locks.lock(LockRequest::of(low, kWrite)));
  CHECK(std::async(std::launch::async, [&] {
          return bool(locks.lock(LockRequest::of(high, kRead)));
        }).get());
  reading.unlock();
  writer.get();
}

TEST_CASE_METHOD(Locks, "detaching a held object is safe", "[locking]") {
  LockGuard held = locks.lock(LockRequest::of(low, kWrite));
  auto waiter = queue_for(LockRequest::of(low, kRead));
  locks.detach(low);
  CHECK_THROWS_WITH(waiter.get(), says("stale"));
  CHECK_THROWS_WITH(locks.detach(low), says("stale"));
  CHECK(index_of(locks.attach()) != index_of(low));
  held.unlock();
  CHECK(index_of(locks.attach()) == index_of(low));
  CHECK_THROWS_WITH(locks.lock(LockRequest::of(low, kRead)), says("stale"));
}

TEST_CASE_METHOD(Locks, "one call takes several locks in any order, or none", "[locking]") {
  const std::array forwards{LockRequest::of(low, left, kRead), LockRequest::of(low, top, kWrite),
                            LockRequest::of(high, kWrite)};
  const std::array backwards{LockRequest::externals(kRead), LockRequest::of(high, kWrite),
                             LockRequest::of(low, right, kWrite)};
  int count = 0;
  const auto hammer = [&](const std::array<LockRequest, 3>& requests) {
    for (int round = 0; round < 2000; ++round) {
      std::array<LockGuard, 3> guards;
      if (locks.lock_all(requests, guards)) ++count;
    }
  };
  auto other = std::async(std::launch::async, hammer, backwards);
  hammer(forwards);
  other.get();
  CHECK(count == 4000);

  const std::jthread holder = hold_elsewhere(LockRequest::of(high, kRead));
  std::array<LockGuard, 3> guards;
  CHECK(!locks.lock_all(forwards, guards, Clock::now() + 2ms));
  CHECK(others_can_take(LockRequest::of(low, kWrite)));
}

}  // namespace
}  // namespace jitalloc::test

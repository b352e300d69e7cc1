#include "jitalloc/locking/semaphore.hpp"

#include <future>
#include <random>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

using Reservation = Semaphore::Reservation;

// Acquires on another thread, and returns once that thread is in the queue.
std::future<Reservation> queue_for(Semaphore& semaphore, std::size_t units) {
  auto waiter =
      std::async(std::launch::async, [&semaphore, units] { return semaphore.acquire(units); });
  REQUIRE(eventually([&] { return semaphore.has_waiters(); }));
  return waiter;
}

TEST_CASE("units that are free are taken without waiting", "[locking]") {
  Semaphore semaphore(2);
  CHECK(semaphore.acquire(1).units() == 1);
  CHECK(semaphore.acquire(2).units() == 2);
  Reservation held = semaphore.acquire(1);
  for (int round = 0; round < 2; ++round) {
    const Reservation inner = semaphore.acquire(1);
    CHECK(semaphore.available() == 0);
  }
  held.merge(semaphore.acquire(1));
  CHECK(semaphore.try_acquire(0));
  held = {};
  CHECK(semaphore.available() == 2);
}

TEST_CASE("a small request overtakes a large one", "[locking]") {
  Semaphore semaphore(2);
  Reservation held = semaphore.acquire(1);
  auto large = queue_for(semaphore, 2);
  CHECK(semaphore.acquire(1).units() == 1);
  CHECK(large.wait_for(0s) == std::future_status::timeout);
  held = {};
  CHECK(large.get().units() == 2);
}

TEST_CASE("overtaking ends", "[locking]") {
  Semaphore semaphore(2);
  Reservation held = semaphore.acquire(1);
  auto large = queue_for(semaphore, 2);
  int overtakes = 0;
  while (overtakes <= Semaphore::kMostOvertakes && semaphore.try_acquire(1)) ++overtakes;
  CHECK(overtakes == Semaphore::kMostOvertakes);
  CHECK(semaphore.try_acquire_out_of_turn(1));
  held = {};
  CHECK(large.get().units() == 2);
}

TEST_CASE("being served elsewhere counts as overtaking", "[locking]") {
  Semaphore semaphore(2);
  const Reservation all = semaphore.acquire(2);
  const Semaphore::Claim large(semaphore, 2);
  for (int round = 0; round < Semaphore::kMostOvertakes; ++round) {
    Semaphore::Claim small(semaphore, 1);
    REQUIRE(small.has_turn());
    small.served_elsewhere();
  }
  CHECK(!Semaphore::Claim(semaphore, 1).has_turn());
  CHECK(large.has_turn());
}

TEST_CASE("moving a reservation neither leaks nor doubles its units", "[locking]") {
  Semaphore semaphore(10);
  Reservation first = semaphore.acquire(3);
  first = semaphore.acquire(4);
  CHECK(semaphore.available() == 6);
  Reservation& same = first;
  first = std::move(same);
  CHECK(first.units() == 4);
  CHECK(first.split(1).units() == 1);
  CHECK(semaphore.available() == 7);
  CHECK_THROWS_AS(first.split(4), InvalidArgument);
  Semaphore other(1);
  CHECK_THROWS_AS(first.merge(other.acquire(1)), InvalidArgument);
  CHECK(other.available() == 1);
}

TEST_CASE("more than the capacity fails at once", "[locking]") {
  Semaphore semaphore(2);
  CHECK_THROWS_AS(semaphore.acquire(3), InvalidArgument);
  CHECK_THROWS_AS(semaphore.acquire(SIZE_MAX), InvalidArgument);
  CHECK(!semaphore.try_acquire(SIZE_MAX));
  CHECK_THROWS_AS(Semaphore(SIZE_MAX), InvalidArgument);
  CHECK(semaphore.available() == 2);
}

TEST_CASE("a wait ends at its deadline, or when it is cancelled", "[locking]") {
  Semaphore semaphore(1);
  const Reservation held = semaphore.acquire(1);
  const Deadline deadline = Clock::now() + 20ms;
  CHECK(!semaphore.acquire_until(1, deadline));
  CHECK(Clock::now() >= deadline);

  std::stop_source stop;
  auto waiter = std::async(std::launch::async,
                           [&] { return semaphore.acquire_until(1, kNever, stop.get_token()); });
  REQUIRE(eventually([&] { return semaphore.has_waiters(); }));
  stop.request_stop();
  CHECK(!waiter.get());
  CHECK(!semaphore.has_waiters());
}

TEST_CASE("resizing serves, refuses or delays those who wait", "[locking]") {
  Semaphore semaphore(4);
  Reservation held = semaphore.acquire(3);
  auto waiter = queue_for(semaphore, 3);
  SECTION("growing") {
    semaphore.resize(6);
    CHECK(waiter.get().units() == 3);
  }
  SECTION("shrinking below the request and the holders") {
    semaphore.resize(2);
    CHECK_THROWS_AS(waiter.get(), InvalidArgument);
    CHECK(semaphore.held() == 3);
    held = {};
    CHECK(semaphore.available() == 2);
  }
  semaphore.validate();
}

TEST_CASE("threads never hold more than the capacity, and all get through", "[locking]") {
  constexpr std::size_t kCapacity = 10;
  Semaphore semaphore(kCapacity);
  std::atomic<std::size_t> held{0};
  std::atomic<bool> exceeded{false};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 3000; ++round) {
      const std::size_t units = 1 + random() % kCapacity;
      const auto taken =
          semaphore.acquire_until(units, round % 4 == 0 ? Clock::now() + 20us : kNever);
      if (!taken) continue;
      if ((held += units) > kCapacity) exceeded = true;
      held -= units;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 0; seed < 6; ++seed) threads.emplace_back(work, seed);
  }
  CHECK(!exceeded);
  CHECK(semaphore.available() == kCapacity);
  semaphore.validate();
}

}  // namespace
}  // namespace jitalloc::test

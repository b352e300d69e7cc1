#include "jitalloc/allocator/pages/page_policy.hpp"

#include <random>

#include "jitalloc/tests/support/host_pool.hpp"

namespace jitalloc::test {
namespace {

// The same seed gives the same step.
PageCounts train_step(Pool& pool, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto temporary = [&] { return Allocation(pool, random() % (400 * MiB), nullptr); };
  std::vector<Allocation> activations;
  for (int layer = 0; layer < 40; ++layer) {
    const Allocation workspace = temporary();
    activations.push_back(temporary());
  }
  for (Allocation gradient; !activations.empty(); activations.pop_back()) gradient = temporary();
  return pool.statistics().pages;
}

TEST_CASE("a job that repeats stops growing", "[allocator]") {
  Pool pool = host_pool(TiB);
  const std::uint64_t seed = 1;
  for (int warm_up = 0; warm_up < 5; ++warm_up) train_step(pool, seed);
  const PageCounts settled = train_step(pool, seed);
  CHECK(train_step(pool, seed).created == settled.created);
  const Statistics end = pool.statistics();
  CHECK(end.peak_physical_bytes < end.peak_live_bytes + end.peak_live_bytes / 8);
}

TEST_CASE("resetting the peaks changes nothing that the pool does", "[allocator]") {
  Pool plain = host_pool(TiB);
  Pool watched = host_pool(TiB);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    watched.reset_peaks();
    const PageCounts expected = train_step(plain, seed);
    const PageCounts found = train_step(watched, seed);
    REQUIRE((found.created == expected.created && found.moved == expected.moved));
  }
}

TEST_CASE("repeated moves earn a bounded slack, and a new peak starts the count again",
          "[allocator]") {
  constexpr std::size_t kPeak = 10 * GiB;
  Churn churn;
  const auto slack_after = [&](std::size_t peak, std::size_t moved) {
    const Demand demand{GiB, kLargeZone, peak, peak, churn.measure(peak, moved)};
    return choose_terms(demand, TiB, TiB, 2 * MiB).eager_growth;
  };
  const std::size_t at_first = slack_after(kPeak, GiB);
  CHECK(at_first < kPeak / 100);
  CHECK(slack_after(kPeak, GiB + 512 * MiB) > at_first);
  CHECK(slack_after(kPeak, 100 * GiB) == kPeak / 40);
  CHECK(slack_after(2 * kPeak, 100 * GiB) == 2 * at_first);
}

TEST_CASE("a long block gets long pages, and a short one at its end", "[allocator]") {
  Pool pool = host_pool(TiB);
  const Allocation block(pool, 2 * kLargestPage + MiB, nullptr);
  CHECK(pool.statistics().pages.created == 3);
  CHECK(pool.statistics().physical_bytes == 2 * kLargestPage + 2 * MiB);
}

}  // namespace
}  // namespace jitalloc::test

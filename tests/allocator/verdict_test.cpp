#include <random>

#include "jitalloc/tests/support/host_pool.hpp"

namespace jitalloc::test {
namespace {

// Runs steps until one is refused.
OutOfMemory first_refusal(const std::function<void(std::size_t step)>& run_step) {
  for (std::size_t step = 0;; ++step) {
    try {
      run_step(step);
    } catch (const OutOfMemory& refusal) {
      return refusal;
    }
  }
}

TEST_CASE("a leak is found among weights and churn, whenever it begins", "[allocator]") {
  std::minstd_rand random(GENERATE(range(1, 13)));
  const std::size_t quiet_steps = random() % 2 == 0 ? 0 : 300;
  const char* const leaks_under = random() % 2 == 0 ? "cache" : "";
  Pool pool = host_pool(GiB);
  std::vector<Allocation> kept;
  for (std::size_t weights = random() % 40; weights != 0; --weights)
    kept.emplace_back(pool, 12 * MiB, nullptr);

  const OutOfMemory refusal = first_refusal([&](std::size_t step) {
    std::vector<Allocation> activations;
    for (int layer = 0; layer < 20; ++layer)
      activations.emplace_back(pool, 8 * MiB + random() % MiB, nullptr);
    const TagScope tag(leaks_under);
    if (step >= quiet_steps) kept.emplace_back(pool, 2 * MiB, nullptr);
  });
  CHECK(refusal.cause() == Cause::growth);
  CHECK_THAT(refusal.what(), says(*leaks_under != '\0' ? "tag \"cache\"" : "of untagged blocks"));
}

TEST_CASE("what is really in use is demand", "[allocator]") {
  Pool pool = host_pool(GiB);
  std::vector<Allocation> kept;
  const TagScope tag("model");
  const auto cause_of = [](const auto& step) { return first_refusal(step).cause(); };

  SECTION("a model that is too large") {
    CHECK(cause_of([&](std::size_t) { kept.emplace_back(pool, 6 * MiB, nullptr); }) ==
          Cause::demand);
  }
  SECTION("a first pass, with its temporaries") {
    CHECK(cause_of([&](std::size_t) {
            const Allocation temporary(pool, 12 * MiB, nullptr);
            kept.emplace_back(pool, 6 * MiB, nullptr);
          }) == Cause::demand);
  }
  SECTION("a batch that is larger than the many before it, beside a harmless leak") {
    CHECK(cause_of([&](std::size_t step) {
            std::vector<Allocation> activations;
            for (int layer = 0; layer < 30; ++layer)
              activations.emplace_back(pool, (step < 100 ? 20 : 40) * MiB, nullptr);
            kept.emplace_back(pool, 4 * KiB, nullptr);
          }) == Cause::demand);
  }
}

TEST_CASE("scattered small blocks are blamed when they are the cause", "[allocator]") {
  Pool pool = host_pool(256 * MiB);
  std::vector<Allocation> blocks;
  for (int i = 0; i < 1024; ++i) blocks.emplace_back(pool, 256 * KiB, nullptr);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (i % 8 != 0) blocks[i].reset();
  }
  CHECK_THROWS_WITH(pool.allocate(128 * MiB, nullptr),
                    says("cause is trapped bytes") && says("untagged with 32 MiB in 128 blocks"));
  CHECK_THROWS_WITH(pool.allocate(230 * MiB, nullptr), says("cause is demand"));
}

}  // namespace
}  // namespace jitalloc::test

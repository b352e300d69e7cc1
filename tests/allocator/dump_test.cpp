#include <numeric>
#include <random>

#include "jitalloc/tests/support/dumps.hpp"
#include "jitalloc/tests/support/host_pool.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE("every dump adds up while threads allocate", "[allocator]") {
  Pool pool = host_pool(GiB);
  const auto work = [&](const std::stop_token& stop, std::uintptr_t thread) {
    std::minstd_rand random(thread);
    std::vector<Allocation> blocks(1500);
    while (!stop.stop_requested()) {
      const TagScope tag(std::to_string(random() % 5));
      blocks[random() % blocks.size()] = {pool,
                                          random() % (random() % 200 == 0 ? 9 * MiB : 50 * KiB),
                                          host_stream(2 * thread + random() % 2)};
      if (random() % 5000 == 0) pool.trim();
    }
  };
  const std::jthread one(work, 1);
  const std::jthread other(work, 2);
  REQUIRE(eventually([&] { return pool.statistics().live_blocks > PoolDump::kMostBlocks; }));
  for (int round = 0; round < 20; ++round) {
    const std::string text = to_json(dump_of(pool));
    const Dump dump = parse_dump(text);
    CHECK((to_json(dump) == text));
    CHECK_NOTHROW(dump.devices.at(0).validate());
  }
}

TEST_CASE("a history stays short, and ages stay close, over years", "[allocator]") {
  using namespace std::chrono;
  Pool pool = host_pool(GiB);
  const Deadline start = time_now();
  std::vector<Allocation> blocks;
  std::map<std::string, double> births;
  double now = 0;
  for (int tick = 0; now < 1e8; ++tick) {
    now += std::max(0.1, now / 2000);
    pool.maintain(start + duration_cast<Clock::duration>(duration<double>(now)));
    if (tick % 500 != 0) continue;
    const TagScope tag(births.emplace("age " + std::to_string(tick), now).first->first);
    blocks.emplace_back(pool, 1, nullptr);
  }
  pool.validate();
  const PoolDump dump = dump_of(pool).devices.at(0);
  CHECK(dump.history.size() <= 1025);
  REQUIRE(dump.holders.tags.size() == births.size());
  for (const Holder& tag : dump.holders.tags) {
    CHECK(std::abs(tag.oldest_seconds / (now - births.at(tag.name)) - 1) < 0.04);
  }
}

}  // namespace
}  // namespace jitalloc::test

#include <cstring>
#include <random>

#include "jitalloc/tests/support/host_pool.hpp"

namespace jitalloc::test {
namespace {

std::size_t sum_of_parts(const Statistics& pool) {
  return pool.live_bytes + pool.cached_bytes + pool.awaiting_bytes + pool.trapped_bytes +
         pool.graph_bytes + pool.reserved_bytes + pool.unused_bytes;
}

// Random allocations and frees, each block marked at both ends.
class Workload {
 public:
  Workload(Pool& pool, std::uint64_t seed) : pool_(pool), random_(seed) {}

  // Returns the size of a request that was refused.
  std::optional<std::size_t> step() {
    if (!blocks_.empty() && random_() % 100 < 48) {
      free_one();
      return std::nullopt;
    }
    const std::size_t bytes = 1 + random_() % (std::size_t{2} << random_() % 26);
    try {
      blocks_.push_back(
          {Allocation(pool_, bytes, host_stream(random_() % 3)), static_cast<char>(random_())});
    } catch (const OutOfMemory&) {
      return bytes;
    }
    auto* const data = static_cast<char*>(blocks_.back().block.data());
    data[0] = data[bytes - 1] = blocks_.back().mark;
    intact = intact && reinterpret_cast<Address>(data) % 256 == 0;
    peak = std::max(peak, live += bytes);
    return std::nullopt;
  }

  std::size_t live = 0;
  std::size_t peak = 0;
  bool intact = true;

 private:
  struct Marked {
    Allocation block;
    char mark;
  };

  void free_one() {
    std::swap(blocks_[random_() % blocks_.size()], blocks_.back());
    auto& [block, mark] = blocks_.back();
    const auto* const data = static_cast<char*>(block.data());
    intact = intact && data[0] == mark && data[block.size() - 1] == mark;
    block.set_stream(host_stream(random_() % 3));
    live -= block.size();
    blocks_.pop_back();
  }

  Pool& pool_;
  std::mt19937_64 random_;
  std::vector<Marked> blocks_;
};

TEST_CASE("blocks keep their bytes, statistics are exact, and what fits is served", "[allocator]") {
  const std::size_t limit = GENERATE(64 * MiB, 300 * MiB, 8 * GiB);
  Pool pool = host_pool(limit);
  Workload workload(pool, limit);
  for (int step = 0; step < 4000; ++step) {
    const auto refused = workload.step();
    if (step % 7 == 0) pool.maintain(Clock::now() + step * 100ms);
    if (!refused && step % 100 != 0) continue;
    const Statistics now = pool.statistics();
    REQUIRE(now.live_bytes == workload.live);
    REQUIRE(now.peak_live_bytes == workload.peak);
    REQUIRE(now.peak_physical_bytes <= limit);
    REQUIRE(sum_of_parts(now) == limit);
    if (refused) REQUIRE(*refused > now.cached_bytes + now.unused_bytes);
    pool.validate();
  }
  CHECK(workload.intact);
}

TEST_CASE("threads share a pool near its limit", "[allocator]") {
  Pool pool(make_host_device(0, 512 * MiB));
  std::atomic<int> intact{0};
  const auto work = [&](unsigned seed) {
    Workload workload(pool, seed);
    for (int step = 0; step < 2000; ++step) workload.step();
    intact += workload.intact ? 1 : 0;
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 0; seed < 6; ++seed) threads.emplace_back(work, seed);
    for (int round = 0; round < 20; ++round) pool.trim(16 * MiB);
  }
  pool.validate();
  CHECK(intact == 6);
  pool.trim();
  CHECK(pool.statistics().physical_bytes == 0);
}

TEST_CASE("empty blocks are distinct, and a null free is ignored", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  const Allocation one(pool, 0, nullptr);
  const Allocation other(pool, 0, nullptr);
  CHECK(one.data() != other.data());
  pool.deallocate(nullptr, 0, nullptr);
  CHECK(pool.statistics().live_blocks == 2);
}

TEST_CASE("a mistaken free is named, and changes nothing", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Stream stream = host_stream(GENERATE(0U, 1U));
  const Allocation kept(pool, 1000, host_stream(0));
  void* const gone = pool.allocate(1000, stream);
  pool.deallocate(gone, 0, stream);
  int on_stack = 0;
  CHECK_THROWS_WITH(pool.deallocate(gone, 1000, stream), says("already free"));
  CHECK_THROWS_WITH(pool.declare_use(gone, stream), says("already free"));
  CHECK_THROWS_WITH(pool.deallocate(&on_stack, 0, stream), says("not from device 0"));
  CHECK_THROWS_WITH(pool.deallocate(static_cast<char*>(kept.data()) + 256, 0, stream),
                    says("256 bytes into"));
  CHECK_THROWS_WITH(pool.deallocate(kept.data(), 999, stream), says("allocated as 1000"));
  CHECK_THROWS_AS(pool.deallocate(kept.data(), SIZE_MAX, stream), InvalidArgument);
  CHECK(pool.statistics().live_bytes == 1000);
  pool.validate();
}

TEST_CASE("a size that could wrap is refused, and the cache is kept", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Allocation(pool, 8 * MiB, nullptr).reset();
  const std::size_t bytes =
      GENERATE(SIZE_MAX, SIZE_MAX - 255, SIZE_MAX / 2 + 1, kLargestSize, 64 * MiB + 1);
  CHECK_THROWS_AS(pool.allocate(bytes, nullptr), OutOfMemory);
  CHECK_THROWS_AS(pool.allocate_until(bytes, nullptr, kNever), OutOfMemory);
  CHECK_THROWS_AS(pool.reserve(bytes), OutOfMemory);
  CHECK(pool.statistics().cached_bytes == 8 * MiB);
  pool.validate();
}

TEST_CASE("the host pool's small requests use any hole once it cannot grow", "[allocator]") {
  Pool pool = host_pool(4 * MiB);
  const Allocation large(pool, 3 * MiB, nullptr);
  CHECK(Allocation(pool, MiB, nullptr));
}

TEST_CASE("tags are counted, the largest first", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  std::vector<Allocation> blocks;
  {
    const TagScope weights("weights");
    blocks.emplace_back(pool, 100, nullptr);
    {
      const TagScope cache("cache");
      blocks.emplace_back(pool, 500, nullptr);
    }
    blocks.emplace_back(pool, 200, nullptr);
  }
  blocks.emplace_back(pool, 1, nullptr);
  const auto tags = pool.tag_usage();
  REQUIRE(tags.size() == 3);
  CHECK((tags[0].name == "cache" && tags[0].live_bytes == 500));
  CHECK((tags[1].name == "weights" && tags[1].live_bytes == 300 && tags[1].live_blocks == 2));
  CHECK(tags[2].name.empty());
  CHECK_THROWS_AS(TagScope(std::string(1000, 'x')), InvalidArgument);
}

TEST_CASE("peaks can be reset", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  const Allocation kept(pool, 2 * MiB, nullptr);
  Allocation(pool, 32 * MiB, nullptr).reset();
  CHECK(pool.trim(8 * MiB) == 8 * MiB);
  pool.reset_peaks();
  Allocation(pool, 4 * MiB, host_stream(1)).reset();
  CHECK(pool.statistics().peak_live_bytes == 6 * MiB);
  CHECK(pool.statistics().peak_physical_bytes == 26 * MiB);
}

TEST_CASE("a lower limit takes pages as they fall idle", "[allocator]") {
  Pool pool = host_pool(64 * MiB);
  Allocation kept(pool, 32 * MiB, nullptr);
  Allocation(pool, 32 * MiB, nullptr).reset();
  pool.set_limit(16 * MiB);
  CHECK(pool.statistics().physical_bytes == 32 * MiB);
  kept.reset();
  CHECK(pool.statistics().physical_bytes == 16 * MiB);
  CHECK_THROWS_AS(pool.allocate(17 * MiB, nullptr), OutOfMemory);
  pool.set_limit(Size::percent(100));
  CHECK(Allocation(pool, 64 * MiB, nullptr));
}

}  // namespace
}  // namespace jitalloc::test

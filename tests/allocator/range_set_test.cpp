#include "jitalloc/allocator/ranges/range_set.hpp"

#include <map>
#include <random>

#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

// The same contract, by brute force.
class Model {
 public:
  void insert(Range range, Stamp stamp) {
    if (const auto above = ranges.find(range.end()); above != ranges.end()) {
      range.bytes += above->second.bytes;
      stamp = std::max(stamp, above->second.stamp);
      ranges.erase(above);
    }
    const auto next = ranges.lower_bound(range.start);
    if (next != ranges.begin() && std::prev(next)->second.end() == range.start) {
      StampedRange& below = std::prev(next)->second;
      below = {Range::between(below.start, range.end()), std::max(stamp, below.stamp)};
    } else {
      ranges[range.start] = {range, stamp};
    }
  }

  Address take_lowest(std::size_t bytes) {
    const auto found = std::ranges::find_if(
        ranges, [&](const auto& entry) { return entry.second.bytes >= bytes; });
    if (found == ranges.end()) return 0;
    const StampedRange whole = found->second;
    ranges.erase(found);
    if (whole.bytes > bytes)
      ranges[whole.start + bytes] = {Range::between(whole.start + bytes, whole.end()), whole.stamp};
    return whole.start;
  }

  [[nodiscard]] bool matches(const RangeSet& set) const {
    auto expected = ranges.begin();
    bool same = set.size() == ranges.size();
    set.for_each(1, [&](const StampedRange& range) {
      same = same && range == expected->second && range.stamp == (expected++)->second.stamp;
    });
    return same;
  }

  std::map<Address, StampedRange> ranges;
};

TEST_CASE("a range set behaves like a plain list as it grows and shrinks", "[allocator]") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  RangeSet set;
  Model model;
  std::vector<Range> taken;
  for (Address start = 1000; taken.size() < 6000; start = taken.back().end())
    taken.push_back({start, 1 + random() % 64});

  for (int step = 0; step < 30'000; ++step) {
    const bool filling = step / 5000 % 2 == 0;
    if (!taken.empty() && random() % 10 < (filling ? 9U : 3U)) {
      std::swap(taken[random() % taken.size()], taken.back());
      const Stamp stamp = random() % 100;
      set.insert(taken.back(), stamp);
      model.insert(taken.back(), stamp);
      taken.pop_back();
    } else {
      const std::size_t bytes = 1 + random() % 100;
      const Address start = set.take_lowest(bytes);
      if (start != model.take_lowest(bytes)) FAIL("differs at step " << step);
      if (start != 0) taken.push_back({start, bytes});
    }
    if (step % 500 != 0) continue;
    set.validate();
    REQUIRE(model.matches(set));
  }
}

TEST_CASE("removing a part keeps the stamp on both sides", "[allocator]") {
  RangeSet set;
  set.insert({100, 100}, 7);
  CHECK(set.remove({140, 20}).stamp == 7);
  CHECK(set.containing(139).value() == Range{100, 40});
  CHECK(!set.containing(140));
  CHECK(set.next(140).value() == Range{160, 40});
  CHECK(set.next(140).value().stamp == 7);
  CHECK(!set.next(0, 41));
}

TEST_CASE("absorbing settles what comes in and keeps what was there", "[allocator]") {
  const Address incoming = GENERATE(1U, 500U);
  RangeSet mine;
  RangeSet theirs;
  mine.insert({10, 5}, 3);
  mine.insert({20, 5}, 4);
  for (Address i = 0; i < incoming; ++i) theirs.insert({100 + 10 * i, 5}, 9);
  mine.absorb(theirs, 9);
  mine.validate();
  CHECK(theirs.empty());
  CHECK(mine.size() == incoming + 2);
  CHECK(mine.containing(20).value().stamp == 4);
  CHECK(mine.containing(100).value().stamp == kSettled);
}

}  // namespace
}  // namespace jitalloc::test

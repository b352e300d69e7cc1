#include "jitalloc/allocator/pages/plan.hpp"

#include <random>

#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

constexpr std::size_t kGranule = 2 * MiB;

TEST_CASE("a site spans free ranges and gaps, and stops at a live block", "[allocator]") {
  RangeSet free;
  RangeSet vacant;
  free.insert({9 * MiB, MiB});
  vacant.insert({10 * MiB, 4 * MiB});
  free.insert({14 * MiB, 3 * MiB});
  vacant.insert({20 * MiB, GiB});
  const SiteFinder finder(free, vacant, kGranule);
  CHECK(finder.all(8 * MiB, 0).front().range.start == 9 * MiB);
  CHECK(finder.all(8 * MiB, 0).front().missing_bytes() == 4 * MiB);
  CHECK(finder.all(8 * MiB + 1, 0).front().range.start == 20 * MiB);
  CHECK(finder.all(MiB, 100 * MiB).front().range.start == 100 * MiB);
  CHECK(!finder.fresh(GiB, kGranule));
}

TEST_CASE("at fresh addresses, a plan exists exactly when pages and growth suffice",
          "[allocator]") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::vector<IdlePage> idle(random() % 8);
    const std::size_t growth = random() % 20 * kGranule;
    std::size_t supply = growth;
    for (IdlePage& page : idle) {
      page = {{{TiB + supply, kGranule << random() % 5}}, random() % 2 == 0};
      supply += page.bytes;
    }
    const std::size_t needed = (1 + random() % 40) * kGranule;
    const Site site{{GiB, needed}, {{{GiB, needed + kLargestPage}, needed}}};
    const Terms terms{kGranule,          kGranule << random() % 5, growth, random() % 2 * growth,
                      random() % 2 == 0, kGranule << random() % 5};
    const auto plan = plan_pages(site, idle, terms);
    REQUIRE(plan.has_value() == (supply >= needed));
    if (!plan) continue;

    std::size_t may_create = growth;
    for (const IdlePage& page : plan->released) may_create += page.finished ? page.bytes : 0;
    std::size_t created = 0;
    Address reached = site.range.start;
    for (const PagePlacement& placement : plan->placements) {
      REQUIRE(std::exchange(reached, placement.at.end()) == placement.at.start);
      created += placement.moved ? 0 : placement.at.bytes;
    }
    REQUIRE(created == plan->new_bytes);
    REQUIRE((reached >= site.range.end() && created <= may_create));
  }
}

}  // namespace
}  // namespace jitalloc::test

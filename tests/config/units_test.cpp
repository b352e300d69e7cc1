#include "jitalloc/config/units.hpp"

#include <random>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE("sizes read as people type them", "[config]") {
  const auto [text, bytes] = GENERATE(table<const char*, std::size_t>({{"512MiB", 512 * MiB},
                                                                       {"1.5 GB", 1'500'000'000},
                                                                       {"8g", 8 * GiB},
                                                                       {" 2 gib ", 2 * GiB},
                                                                       {"4096", 4096},
                                                                       {"0", 0},
                                                                       {"80%", 800}}));
  CAPTURE(text);
  CHECK(parse_size(text).of(1000) == bytes);
}

TEST_CASE("a bad size is refused with the accepted forms", "[config]") {
  const char* text = GENERATE("", "-1", "150%", "99999999999GiB", "8 bananas", "1,5GB", "GiB",
                              "nan", "1GiB,", "[8g");
  CAPTURE(text);
  CHECK_THROWS_AS(parse_size(text), InvalidArgument);
  CHECK_THROWS_WITH(parse_size(text), says("512MiB"));
}

TEST_CASE("a size that is shown reads back the same", "[config]") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Size size = (random() % 4096) << (random() % 32);
    REQUIRE(parse_size(size.to_string()) == size);
  }
}

TEST_CASE("durations need their unit", "[config]") {
  CHECK(parse_duration("200ms") == 200ms);
  CHECK(parse_duration("1.5 S") == 1500ms);
  CHECK(parse_duration(format_duration(90s)) == 90s);
  CHECK_THROWS_AS(parse_duration("10"), InvalidArgument);
  CHECK_THROWS_AS(parse_duration("-1s"), InvalidArgument);
}

}  // namespace
}  // namespace jitalloc::test

#include <hwy/targets.h>

#include "jitalloc/buffers/strided_copy.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tests/support/random_shapes.hpp"
#include "jitalloc/tools/bench/copy_cases.hpp"

namespace jitalloc::test {
namespace {

// The storage is exactly as long as it must be, so that a sanitizer sees any byte too many.
bool copies_right(const Shape& to, const Shape& from) {
  const std::vector<std::byte> source = noise(from.end_byte(), 1);
  std::vector<std::byte> actual = noise(to.end_byte(), 2);
  std::vector<std::byte> expected = actual;
  strided_copy({actual, to}, {source, from}, {.threads = 3});
  copy_naively({expected, to}, {source, from});
  return actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0;
}

TEST_CASE("copies match a naive loop, with every instruction set", "[buffers]") {
  RandomShapes random(3);
  for (auto left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    hwy::GetChosenTarget().Update(left);
    for (int round = 0; round < 600; ++round) {
      const ElementType type = random.type();
      const auto extents = random.extents(round % 50 == 0 ? 60'000 : 3000);
      const Shape to = round % 2 == 0 ? Shape(type, extents) : random.layout(type, extents);
      const Shape from =
          round % 7 == 0 ? random.tangle(type, extents) : random.layout(type, extents);
      CAPTURE(hwy::TargetName(left & -left), to.to_string(), from.to_string());
      REQUIRE(copies_right(to, from));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

TEST_CASE("the usual layouts are copied right, in and out of the cache", "[buffers]") {
  for (const bench::CopyCase& copy : bench::copy_cases(300'000)) {
    CAPTURE(copy.name);
    CHECK(copies_right(copy.to.moved_to(3), copy.from));
  }
  // Too large for the naive loop. Each must agree with its own slices, which stay in the cache.
  const std::vector<std::byte> source = noise(36 << 20, 1);
  for (const bench::CopyCase& copy : bench::copy_cases(17 << 20)) {
    const Shape to = copy.to.moved_to(5);
    std::vector<std::byte> whole(to.end_byte());
    std::vector<std::byte> sliced(to.end_byte());
    strided_copy({whole, to}, {source, copy.from});
    const std::int64_t rows = to.dimension(0).extent;
    for (const auto& [start, stop] : {std::pair(0L, rows / 2), std::pair(rows / 2, rows)}) {
      strided_copy({sliced, to.sliced(0, start, stop)}, {source, copy.from.sliced(0, start, stop)});
    }
    CAPTURE(copy.name);
    CHECK(std::memcmp(whole.data(), sliced.data(), whole.size()) == 0);
  }
}

TEST_CASE("a source may overlap its destination", "[buffers]") {
  RandomShapes random(4);
  for (int round = 0; round < 500; ++round) {
    const ElementType type = random.type();
    const auto extents = random.extents(2000);
    const Shape to = random.layout(type, extents);
    const Shape from = round % 3 == 0 ? to : random.layout(type, extents);
    const std::vector<std::byte> before = noise(std::max(to.end_byte(), from.end_byte()) + 8, 1);
    std::vector<std::byte> actual = before;
    std::vector<std::byte> expected = before;
    const auto to_start = std::size_t(random.below(8));
    const auto from_start = std::size_t(random.below(8));
    strided_copy({std::span(actual).subspan(to_start), to},
                 {std::span(actual).subspan(from_start), from});
    copy_naively({std::span(expected).subspan(to_start), to},
                 {std::span(before).subspan(from_start), from});
    REQUIRE(std::memcmp(actual.data(), expected.data(), actual.size()) == 0);
  }
}

TEST_CASE("a mistaken copy writes nothing", "[buffers]") {
  const std::vector<std::byte> source = noise(64, 1);
  std::vector<std::byte> target(64);
  const Shape six(kFloat, {2, 3});
  const ConstView from(source, six);
  CHECK_THROWS_WITH(strided_copy({target, six.transposed(0, 1)}, from), says("extents differ"));
  CHECK_THROWS_WITH(strided_copy({target, Shape(ElementType::of<int>(), {2, 3})}, from),
                    says("types"));
  CHECK_THROWS_WITH(strided_copy({std::span(target).first(23), six}, from), says("needs 24 bytes"));
  CHECK_THROWS_WITH(strided_copy({std::span(target).subspan(1), six}, from), says("aligned"));
  CHECK_THROWS_WITH(strided_copy({target, Shape(kFloat, {2, 3}, {2, 1})}, from),
                    says("overlaps itself"));
  strided_copy({{}, Shape(kFloat, {0, 3})}, {{}, Shape(kFloat, {0, 3})});
  CHECK(target == std::vector<std::byte>(64));
}

}  // namespace
}  // namespace jitalloc::test

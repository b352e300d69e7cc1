#include <set>

#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tests/support/random_shapes.hpp"

namespace jitalloc::test {
namespace {

using Offsets = std::vector<std::int64_t>;

TEST_CASE("a shape's views name the right elements", "[buffers]") {
  const Shape grid(kFloat, {2, 3});
  CHECK(offsets_of(grid.transposed(0, 1)) == Offsets{0, 3, 1, 4, 2, 5});
  CHECK(offsets_of(grid.reversed(1).sliced(1, 0, 3, 2)) == Offsets{2, 0, 5, 3});
  CHECK(offsets_of(Shape::with_layout(kFloat, {2, 3}, {0, 1})) == Offsets{0, 2, 4, 1, 3, 5});
  CHECK(grid.sliced(0, 1, 2).to_string() == "f32[1,3] by (3,1) from 3");
  CHECK(grid.sliced(0, 1, 2).first_byte() == 12);
  CHECK(grid.sliced(1, 3, 3).end_byte() == 0);
  CHECK(Shape(kFloat, {}).element_count() == 1);
  CHECK(Shape(kFloat, {1000}, {0}).end_byte() == 4);
}

TEST_CASE("a shape that cannot exist is refused", "[buffers]") {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  CHECK_THROWS_WITH(Shape(kFloat, {2, -1}), says("negative"));
  CHECK_THROWS_WITH(Shape(kFloat, {kHuge, kHuge, 0}), says("16 TiB"));
  CHECK_THROWS_WITH(Shape(kFloat, {1LL << 32, 1LL << 32}, {0, 0}), says("16 TiB"));
  CHECK_THROWS_WITH(Shape(kFloat, {3}, {kHuge}), says("16 TiB"));
  CHECK_THROWS_WITH(Shape(kFloat, {3}, {-kHuge - 1}), says("16 TiB"));
  CHECK_THROWS_WITH(Shape(kFloat, {3}, {1}, kHuge), says("16 TiB"));
  CHECK_THROWS_WITH(Shape(kFloat, {3}, {-1}, 1), says("offset"));
  CHECK_THROWS_WITH(Shape(kFloat, Offsets(13, 1)), says("12 dimensions"));
  CHECK_THROWS_WITH(Shape({ElementKind::floating, 3}, {1}), says("no element"));
  CHECK_THROWS_WITH(Shape(kFloat, {2, 3}).permuted({0, 0}), says("once"));
  CHECK_THROWS_WITH(Shape(kFloat, {2, 3}).sliced(1, 0, 4), says("no slice"));
  CHECK_THROWS_WITH(Shape(kFloat, {2, 3}).transposed(0, 99), says("no dimension"));
  CHECK(Shape(kFloat, {5}).sliced(0, 1, 5, kHuge).element_count() == 1);
}

std::set<std::int64_t> bytes_of(const Shape& shape, std::int64_t start) {
  std::set<std::int64_t> bytes;
  for (const std::int64_t offset : offsets_of(shape)) {
    for (std::uint32_t i = 0; i < shape.type().bytes; ++i)
      bytes.insert(start + offset * shape.type().bytes + i);
  }
  return bytes;
}

TEST_CASE("overlap agrees with listing every byte", "[buffers]") {
  RandomShapes random(1);
  for (int round = 0; round < 3000; ++round) {
    const Shape one = random.tangle(random.type(), random.extents(12));
    const Shape other =
        random.tangle(round % 2 == 0 ? one.type() : random.type(), random.extents(12));
    const std::int64_t distance = round % 3 == 0 ? random.below(41) - 20 : 0;
    const std::set<std::int64_t> ones = bytes_of(one, 0);
    CAPTURE(one.to_string(), other.to_string(), distance);
    REQUIRE(overlaps_itself(one) == (ones.size() != one.dense_bytes()));
    REQUIRE(overlap(one, other, distance) ==
            std::ranges::any_of(bytes_of(other, distance),
                                [&](auto byte) { return ones.contains(byte); }));
  }
}

TEST_CASE("blocks of a huge matrix are told apart", "[buffers]") {
  const Shape matrix(kFloat, {1'000'000, 1'000'000});
  CHECK(!overlap(matrix.sliced(1, 0, 500'000), matrix.sliced(1, 500'000, 1'000'000)));
  CHECK(!overlap(matrix.sliced(0, 0, 1'000'000, 2), matrix.sliced(0, 1, 1'000'000, 2)));
  CHECK(!overlap(matrix.sliced(1, 0, 1'000'000, 2), matrix.sliced(1, 1, 1'000'000, 2)));
  CHECK(overlap(matrix.sliced(1, 7, 8), matrix.sliced(0, 9, 10)));
}

}  // namespace
}  // namespace jitalloc::test

// The copies that are timed, each at about a given size.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc::bench {

struct CopyCase {
  std::string name;
  Shape from;
  Shape to = from.dense();
};

inline std::vector<CopyCase> copy_cases(std::int64_t bytes) {
  const ElementType f32 = ElementType::of<float>();
  const auto sized = [](std::uint32_t each) { return ElementType{ElementKind::opaque, each}; };
  const auto side = [&](std::int64_t divisor) {
    return std::max<std::int64_t>(2, std::llround(std::sqrt(bytes / divisor)));
  };
  const auto count = [&](std::int64_t divisor) {
    return std::max<std::int64_t>(1, bytes / divisor);
  };
  const std::int64_t image = std::min<std::int64_t>(56, side(256));
  const std::int64_t tokens = std::min<std::int64_t>(1024, count(512));
  const std::int64_t heads = std::min<std::int64_t>(16, count(256 * tokens));
  const std::int64_t odd = side(4) | 1;
  std::vector<CopyCase> cases{
      {"contiguous", Shape(f32, {count(4)})},
      {"NCHW to NHWC",
       Shape(f32, {count(256 * image * image), 64, image, image}).permuted({0, 2, 3, 1})},
      {"NHWC to NCHW",
       Shape(f32, {count(256 * image * image), image, image, 64}).permuted({0, 3, 1, 2})},
      {"HWC to CHW bytes", Shape(sized(1), {side(3), side(3), 3}).permuted({2, 0, 1})},
      {"CHW to HWC bytes", Shape(sized(1), {3, side(3), side(3)}).permuted({1, 2, 0})},
      {"swapping attention heads",
       Shape(f32, {count(256 * heads * tokens), tokens, heads, 64}).transposed(1, 2)},
      {"every second float", Shape(f32, {2 * count(4)}).sliced(0, 0, 2 * count(4), 2)},
      {"to every second float", Shape(f32, {count(4)}), Shape(f32, {count(4)}, {2})},
      {"mirrored rows", Shape(f32, {odd, odd}).reversed(1)},
      {"cropped rows", Shape(f32, {odd, odd + 6}).sliced(1, 3, odd + 3)},
      {"odd transpose", Shape(f32, {odd + 2, odd - 2}).transposed(0, 1)}};
  for (const std::uint32_t each : {1, 2, 3, 4, 8, 12, 16}) {
    cases.push_back({"transpose of " + std::to_string(each) + " bytes",
                     Shape(sized(each), {side(each), side(each)}).transposed(0, 1)});
  }
  return cases;
}

}  // namespace jitalloc::bench

// Seeded shapes of every kind, and the naive loop that they are checked against.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "jitalloc/buffers/view.hpp"

namespace jitalloc::test {

inline constexpr ElementType kFloat = ElementType::of<float>();

// Each element's offset, with the last index varying fastest.
inline std::vector<std::int64_t> offsets_of(const Shape& shape) {
  std::vector<std::int64_t> offsets{shape.offset()};
  for (const auto [extent, stride] : shape.dimensions()) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < extent; ++i) longer.push_back(offset + i * stride);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

inline void copy_naively(const View& to, const ConstView& from) {
  const std::vector<std::int64_t> places = offsets_of(to.shape());
  const std::vector<std::int64_t> sources = offsets_of(from.shape());
  const std::uint32_t bytes = to.shape().type().bytes;
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::memcpy(to.storage().data() + places[i] * bytes, from.storage().data() + sources[i] * bytes,
                bytes);
  }
}

inline std::vector<std::byte> noise(std::size_t bytes, std::uint64_t seed) {
  std::vector<std::byte> data(bytes);
  std::byte* const first = data.data();
  for (std::size_t at = 0; at < bytes; at += sizeof seed) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    const std::uint64_t mixed = seed ^ seed >> 29;
    std::memcpy(first + at, &mixed, std::min(sizeof mixed, bytes - at));
  }
  return data;
}

class RandomShapes {
 public:
  explicit RandomShapes(std::uint64_t seed) : random_(seed) {}

  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(end));
  }

  ElementType type() {
    return {ElementKind::opaque,
            static_cast<std::uint32_t>(below(3) == 0 ? 1 + below(16) : 1 << below(5))};
  }

  // Short extents reach the channel kernels, and long ones the tiles.
  std::vector<std::int64_t> extents(std::int64_t most_elements) {
    std::vector<std::int64_t> extents(static_cast<std::size_t>(below(5)));
    for (std::int64_t& extent : extents) {
      extent = 1 + below(std::min<std::int64_t>(below(2) == 0 ? 4 : 300, most_elements));
      most_elements /= extent;
    }
    std::ranges::shuffle(extents, random_);
    return extents;
  }

  // Any order, with gaps, steps and mirrors, and never overlapping itself.
  Shape layout(ElementType type, const std::vector<std::int64_t>& extents) {
    std::vector<std::int64_t> order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(3) != 0) std::ranges::shuffle(order, random_);
    std::vector<std::int64_t> steps;
    std::vector<std::int64_t> larger;
    for (const std::int64_t extent : extents) {
      steps.push_back(below(5) == 0 ? 2 + below(4) : 1);
      larger.push_back(extent * steps.back() + (below(4) == 0 ? below(5) : 0));
    }
    Shape shape = Shape::with_layout(type, larger, order);
    for (std::size_t i = 0; i < extents.size(); ++i) {
      shape = shape.sliced(i, larger[i] - extents[i] * steps[i], larger[i], steps[i]);
      if (below(6) == 0) shape = shape.reversed(i);
    }
    return shape;
  }

  // Any strides at all, so it may overlap itself.
  Shape tangle(ElementType type, const std::vector<std::int64_t>& extents) {
    std::vector<std::int64_t> strides;
    std::int64_t offset = below(20);
    for (const std::int64_t extent : extents) {
      strides.push_back(below(3) == 0 ? below(3) : below(31) - 15);
      offset += std::max<std::int64_t>(-strides.back() * (extent - 1), 0);
    }
    return {type, extents, strides, offset};
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace jitalloc::test

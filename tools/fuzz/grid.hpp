// The objects of a program are grids of cells, and its views are rectangles of them.
#pragma once

#include <random>

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc::fuzz {

inline constexpr std::int64_t kGridRows = 4;
inline constexpr std::int64_t kGridColumns = 2;
inline constexpr std::size_t kCells = kGridRows * kGridColumns;

struct Rectangle {
  static Rectangle some(std::minstd_rand& random) {
    if (random() % 3 == 0) return {};
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random()) % end; };
    Rectangle part{.top = below(kGridRows), .left = below(kGridColumns)};
    part.bottom = part.top + 1 + below(kGridRows - part.top);
    part.right = part.left + 1 + below(kGridColumns - part.left);
    return part;
  }

  [[nodiscard]] Shape in(const Shape& grid) const {
    return grid.sliced(0, top, bottom).sliced(1, left, right);
  }

  // Calls `visit(cell, cells after the rectangle's first)`.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::int64_t row = top; row < bottom; ++row) {
      for (std::int64_t column = left; column < right; ++column) {
        visit(static_cast<std::size_t>(row * kGridColumns + column),
              static_cast<std::size_t>((row - top) * kGridColumns + column - left));
      }
    }
  }

  std::int64_t top = 0;
  std::int64_t bottom = kGridRows;
  std::int64_t left = 0;
  std::int64_t right = kGridColumns;
};

inline Shape grid_of(std::size_t cell_bytes) {
  return {{ElementKind::opaque, static_cast<std::uint32_t>(cell_bytes)}, {kGridRows, kGridColumns}};
}

}  // namespace jitalloc::fuzz

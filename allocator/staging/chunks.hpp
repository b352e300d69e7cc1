// Cuts a shape into pieces that follow each other in its dense order.
#pragma once

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc {

// Calls `visit(piece)` in order. No piece has more than `most_bytes`, unless one element does.
template <class Visit>
void for_each_chunk(const Shape& shape, std::size_t most_bytes, Visit&& visit,
                    std::size_t dimension = 0) {
  if (shape.dense_bytes() <= most_bytes || dimension == shape.rank()) return visit(shape);
  const std::int64_t extent = shape.dimension(dimension).extent;
  const std::size_t slab = shape.dense_bytes() / static_cast<std::size_t>(extent);
  const auto step = static_cast<std::int64_t>(std::max<std::size_t>(most_bytes / slab, 1));
  for (std::int64_t start = 0; start < extent; start += step) {
    for_each_chunk(shape.sliced(dimension, start, std::min(start + step, extent)), most_bytes,
                   visit, dimension + 1);
  }
}

}  // namespace jitalloc

// Whether shapes share bytes. The answers are exact, but for contrived strides that would take
// long to settle, which count as overlapping.
#pragma once

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc {

// `other`'s storage begins `distance` bytes after `one`'s.
bool overlap(const Shape& one, const Shape& other, std::int64_t distance = 0);
bool overlaps_itself(const Shape& shape);

}  // namespace jitalloc

// Where a survey's blocks lie, in a size that does not grow with their number.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/allocator/paths/survey.hpp"

namespace jitalloc {

// Both are in address order.
std::vector<PageEntry> map_pages(const Survey& survey);
std::vector<BlockEntry> find_largest_blocks(const Survey& survey, const std::vector<Holder>& tags);

}  // namespace jitalloc

// A pool's pictures, as HTML with inline SVG.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"

namespace jitalloc::inspector {

enum class Axis { seconds, events };

std::string escape_html(std::string_view text);

std::string category_bar(const PoolDump& pool);
std::string history_chart(const PoolDump& pool, Axis axis);
std::string page_map(const PoolDump& pool);

}  // namespace jitalloc::inspector

// Dumps as text for a terminal.
#pragma once

#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::inspector {

void summarise(Page& page, const Dump& dump, std::size_t most_rows);
// Short enough for one screen.
void summarise_briefly(Page& page, const Dump& dump);

}  // namespace jitalloc::inspector

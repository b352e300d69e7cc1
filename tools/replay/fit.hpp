// Searches for the smallest limit under which a trace finishes.
#pragma once

#include "jitalloc/allocator/statistics.hpp"
#include "jitalloc/tools/replay/spool.hpp"

namespace jitalloc::replay {

struct Fit {
  Statistics pool;  // at the end of the run that passed
  // Whether every lower limit was tried. If not, the one just below still fails.
  bool is_smallest = true;
};

Fit find_fit(const Spool& trace, const std::function<void(std::size_t limit)>& on_try);

}  // namespace jitalloc::replay

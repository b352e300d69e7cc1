// Decides which pages fill a site's gaps. It changes nothing, so a hopeless request costs no
// driver call.
#pragma once

#include "jitalloc/allocator/pages/page_policy.hpp"
#include "jitalloc/allocator/pages/site.hpp"

namespace jitalloc {

// A page that holds no live block.
struct IdlePage : StampedRange {
  bool finished = false;  // no queued work touches it
};

struct PagePlacement {
  Range at;
  std::optional<IdlePage> moved;  // empty for a new page
};

struct Plan {
  Range site;
  std::vector<IdlePage> released;  // first, to pay for new pages
  std::vector<PagePlacement> placements;
  std::size_t new_bytes = 0;
};

// Uses the idle pages in their order. Empty when the terms do not reach.
std::optional<Plan> plan_pages(const Site& site, const std::vector<IdlePage>& idle, Terms terms);

}  // namespace jitalloc

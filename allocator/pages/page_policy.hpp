// How large new pages are, and when the pool grows rather than moves what it has.
// docs/architecture.md gives the reasons, and what each figure here buys.
#pragma once

#include "jitalloc/allocator/pages/budget.hpp"
#include "jitalloc/allocator/ranges/address_space.hpp"

namespace jitalloc {

inline constexpr std::size_t kLargestPage = 32 * MiB;

// What a plan may spend.
struct Terms {
  std::size_t granule = 0;
  std::size_t page_bytes = 0;
  std::size_t growth = 0;        // the most that it may add
  std::size_t eager_growth = 0;  // the part of that to add before any page is moved
  bool may_recast = false;       // whether it may release pages to make others of another size
  // Pages that the request fills by itself trap nothing for now, and may be as long as this.
  std::size_t inner_page_bytes = 0;
};

struct Demand {
  std::size_t request = 0;
  Zone zone = kLargeZone;
  std::size_t peak = 0;  // of live bytes, once the request is among them
  std::size_t physical = 0;
  std::size_t churn = 0;
};

// The bytes of pages moved since the job's peak last rose. Those moves repeat at every step.
class Churn {
 public:
  std::size_t measure(std::size_t peak, std::uint64_t moved_bytes);

 private:
  std::size_t peak_ = 0;
  std::uint64_t moved_before_ = 0;
};

Terms choose_terms(const Demand& demand, std::size_t ceiling, std::size_t growth,
                   std::size_t granule);

}  // namespace jitalloc

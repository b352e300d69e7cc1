// Where a request could stand once some vacant addresses were given pages.
#pragma once

#include <vector>

#include "jitalloc/allocator/ranges/range_set.hpp"

namespace jitalloc {

struct Gap {
  Range vacant;
  std::size_t needed = 0;  // from its start. The last page may reach further.
};

// Free ranges and the gaps between them.
struct Site {
  [[nodiscard]] std::size_t missing_bytes() const;

  Range range;
  std::vector<Gap> gaps;
};

class SiteFinder {
 public:
  SiteFinder(const RangeSet& free, const RangeSet& vacant, std::size_t granule)
      : free_(free), vacant_(vacant), granule_(granule) {}

  // Each one that begins at a gap above `from`, or at the free range just below such a gap.
  // The lowest is first.
  [[nodiscard]] std::vector<Site> all(std::size_t bytes, Address from) const;
  // The lowest that is all one gap, with `slack` vacant bytes after it.
  [[nodiscard]] std::optional<Site> fresh(std::size_t bytes, std::size_t slack) const;

 private:
  // Returns how far the addresses from the site's start are free or vacant.
  Address survey(Site& site) const;

  const RangeSet& free_;
  const RangeSet& vacant_;
  std::size_t granule_;
};

}  // namespace jitalloc

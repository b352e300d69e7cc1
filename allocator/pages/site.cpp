#include "jitalloc/allocator/pages/site.hpp"

namespace jitalloc {

std::size_t Site::missing_bytes() const {
  std::size_t bytes = 0;
  for (const Gap& gap : gaps) bytes += gap.needed;
  return bytes;
}

Address SiteFinder::survey(Site& site) const {
  const Address last_page_end = round_up(site.range.end(), granule_);
  Address reached = site.range.start;
  while (reached < site.range.end()) {
    if (const auto gap = vacant_.containing(reached)) {
      site.gaps.push_back(
          {Range::between(reached, gap->end()), std::min(gap->end(), last_page_end) - reached});
      reached = gap->end();
    } else if (const auto range = free_.containing(reached)) {
      reached = range->end();
    } else {
      break;
    }
  }
  return reached;
}

std::vector<Site> SiteFinder::all(std::size_t bytes, Address from) const {
  std::vector<Site> sites;
  for (auto gap = vacant_.next(from); gap;) {
    const Address start = std::max(gap->start, round_down(from, granule_));
    const auto below = free_.containing(start - 1);
    Site site{{below ? below->start : start, bytes}, {}};
    const Address reached = survey(site);
    const bool fits = reached >= site.range.end();
    if (fits) sites.push_back(std::move(site));
    // Any later start before an obstacle would meet the same obstacle.
    gap = vacant_.next(fits ? gap->end() : reached);
  }
  return sites;
}

std::optional<Site> SiteFinder::fresh(std::size_t bytes, std::size_t slack) const {
  const std::size_t needed = round_up(bytes, granule_);
  const auto gap = vacant_.next(0, needed + slack);
  if (!gap) return std::nullopt;
  return Site{{gap->start, bytes}, {{{gap->start, needed + slack}, needed}}};
}

}  // namespace jitalloc

#include "jitalloc/allocator/pages/plan.hpp"

#include <bit>
#include <list>

namespace jitalloc {
namespace {

class Planner {
 public:
  Planner(const Site& site, const std::vector<IdlePage>& idle, Terms terms)
      : plan_{site.range, {}, {}}, terms_(terms) {
    for (const IdlePage& page : idle) {
      if (!page.overlaps(site.range)) idle_.push_back(page);
    }
  }

  bool fill(const Gap& gap) {
    const Address end = gap.vacant.start + gap.needed;
    for (Address at = gap.vacant.start; at < end;) {
      if (!place_next(Range::between(at, gap.vacant.end()), end - at)) return false;
      at = plan_.placements.back().at.end();
    }
    return true;
  }

  Plan take() { return std::move(plan_); }

 private:
  bool place_next(Range room, std::size_t needed) {
    const Range page{room.start, std::min(terms_.page_bytes, room.bytes)};
    const auto longest_within = [&](std::size_t growth) {
      const std::size_t inner = std::bit_floor(std::min({terms_.inner_page_bytes, needed, growth}));
      return Range{room.start, std::max(page.bytes, round_down(inner, terms_.granule))};
    };
    // Where only the smallest pages will do, a larger one is recast if it can be.
    const std::size_t longest = terms_.page_bytes == terms_.granule ? page.bytes : room.bytes;
    do {
      if (terms_.eager_growth >= page.bytes) return create(longest_within(terms_.eager_growth));
      if (move_one(room, longest)) return true;
      if (page.bytes < terms_.page_bytes && terms_.growth >= page.bytes) return create(page);
    } while (release_one());
    if (move_one(room, room.bytes)) return true;
    if (terms_.growth >= page.bytes) return create(longest_within(terms_.growth));
    return terms_.growth != 0 && create({page.start, terms_.growth});
  }

  bool create(Range at) {
    terms_.growth -= at.bytes;
    terms_.eager_growth = less_or_zero(terms_.eager_growth, at.bytes);
    plan_.placements.push_back({at, std::nullopt});
    plan_.new_bytes += at.bytes;
    return true;
  }

  bool move_one(Range room, std::size_t most_bytes) {
    const auto page =
        std::ranges::find_if(idle_, [&](const IdlePage& idle) { return idle.bytes <= most_bytes; });
    if (page == idle_.end()) return false;
    plan_.placements.push_back({{room.start, page->bytes}, *page});
    idle_.erase(page);
    return true;
  }

  bool release_one() {
    const auto page = std::ranges::find_if(idle_, &IdlePage::finished);
    if (!terms_.may_recast || page == idle_.end()) return false;
    terms_.growth += page->bytes;
    terms_.eager_growth += page->bytes;
    plan_.released.push_back(*page);
    idle_.erase(page);
    return true;
  }

  Plan plan_;
  Terms terms_;
  std::list<IdlePage> idle_;
};

}  // namespace

std::optional<Plan> plan_pages(const Site& site, const std::vector<IdlePage>& idle, Terms terms) {
  Planner planner(site, idle, terms);
  for (const Gap& gap : site.gaps) {
    if (!planner.fill(gap)) return std::nullopt;
  }
  return planner.take();
}

}  // namespace jitalloc

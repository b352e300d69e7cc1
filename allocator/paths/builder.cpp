#include "jitalloc/allocator/paths/builder.hpp"

namespace jitalloc {
namespace {

// One where no other thread is growing, and otherwise the one that the fewest are.
std::size_t choose_region(const PoolState& pool, Lane& lane) {
  std::array<int, Geometry::kRegions> others{};
  for (const Lane& other : pool.lanes) {
    if (&other != &lane && other.region && other.worked_by_another_thread())
      ++others.at(*other.region);
  }
  if (!lane.region || others.at(*lane.region) != 0) {
    lane.region = std::ranges::min_element(others) - others.begin();
  }
  return *lane.region;
}

std::optional<Plan> choose_plan(PoolState& pool, Lane& lane, const Order& order,
                                const Terms& terms) {
  const SiteFinder finder(lane.free[order.zone], pool.addresses.vacant(order.zone), terms.granule);
  const bool only_grows = terms.eager_growth >= order.bytes + terms.page_bytes;
  const auto idle = only_grows ? std::vector<IdlePage>() : idle_pages(pool, lane);

  const Address from =
      order.zone == kLargeZone ? lane.geometry.start_of_region(choose_region(pool, lane)) : 0;
  std::vector<Site> sites = order.whole_pages ? std::vector<Site>() : finder.all(order.bytes, from);
  if (!sites.empty()) {
    if (auto plan = plan_pages(sites.front(), idle, terms)) return plan;
    const Site& fullest = *std::ranges::min_element(sites, {}, &Site::missing_bytes);
    if (auto plan = plan_pages(fullest, idle, terms)) return plan;
  }
  // Pages of any size fit at fresh addresses. This is what keeps the fit promise.
  const std::size_t slack = order.whole_pages ? 0 : round_up(kLargestPage, terms.granule);
  const auto fresh = finder.fresh(order.bytes, slack);
  return fresh ? plan_pages(*fresh, idle, terms) : std::nullopt;
}

// Ranges that are out of their lane while the driver works. They go back however that ends.
class Works {
 public:
  explicit Works(Lane& lane) : lane_(lane) {}
  Works(const Works&) = delete;
  Works& operator=(const Works&) = delete;
  ~Works() {
    if (held_.empty()) return;
    const std::lock_guard lock(lane_.mutex);
    held_.for_each(1, [this](const StampedRange& range) { lane_.put(range); });
  }

  // The lane is locked.
  void fence_off(const Plan& plan) {
    RangeSet& free = lane_.set_of(plan.site);
    for (auto part = free.next(plan.site.start); part && part->overlaps(plan.site);
         part = free.next(part->end())) {
      hold(Range::between(part->start, std::min(part->end(), plan.site.end())));
    }
    for (const IdlePage& page : plan.released) hold(page);
    for (const PagePlacement& placement : plan.placements) {
      if (placement.moved) hold(*placement.moved);
      old_users_.push_back(placement.moved ? last_users(lane_, *placement.moved) : nullptr);
    }
  }

  Built carry_out(const Plan& plan, PageMap& pages) {
    for (const IdlePage& page : plan.released) {
      pages.evict(page.start, nullptr);
      held_.remove(page);
    }
    if (!plan.released.empty()) pages.drain();
    const PageMap::Growth growth(pages, plan.new_bytes);
    if (!growth) return {std::nullopt, plan.new_bytes};
    for (std::size_t step = 0; step < plan.placements.size(); ++step) {
      const auto& [at, moved] = plan.placements[step];
      RangeNode::fill_reserve();
      if (!(moved ? pages.move(moved->start, at.start, old_users_[step]) : growth.create(at))) {
        return {std::nullopt, at.bytes};
      }
      if (moved) held_.remove(*moved);
      held_.insert(at, moved ? moved->stamp : kSettled);
    }
    return {held_.remove(plan.site), std::nullopt};
  }

 private:
  void hold(Range range) {
    RangeNode::fill_reserve();
    held_.insert(range, lane_.remove(range).stamp);
  }

  Lane& lane_;
  RangeSet held_;
  std::vector<Fence> old_users_;  // one for each placement
};

}  // namespace

std::vector<IdlePage> idle_pages(const PoolState& pool, const Lane& lane) {
  std::vector<IdlePage> idle;
  for (const Zone zone : kZones) {
    lane.free[zone].for_each(pool.device->info().granule, [&](const StampedRange& range) {
      const bool finished = lane.timeline.has_finished(range.stamp);
      pool.pages.for_each_within(range, [&](Range page) {
        idle.push_back({{page, range.stamp}, finished});
        return true;
      });
    });
  }
  std::ranges::reverse(idle);
  return idle;
}

Fence last_users(Lane& lane, const IdlePage& page) {
  if (page.finished) return nullptr;
  lane.catch_up();
  return lane.timeline.fence(page.stamp);
}

Built build(PoolState& pool, Lane& lane, const Order& order, const Terms& terms) {
  Works works(lane);
  std::optional<Plan> plan;
  {
    const std::lock_guard lock(lane.mutex);
    lane.poll();
    plan = choose_plan(pool, lane, order, terms);
    if (!plan) return {};
    works.fence_off(*plan);
  }
  return works.carry_out(*plan, pool.pages);
}

}  // namespace jitalloc

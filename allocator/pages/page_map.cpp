#include "jitalloc/allocator/pages/page_map.hpp"

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

PageMap::Growth::Growth(PageMap& pages, std::size_t bytes)
    : pages_(pages), expected_bytes_(pages.physical_bytes_ + bytes) {
  if (Membership* const member = pages.budget_.membership(); member != nullptr && bytes != 0)
    is_granted_ = member->try_to_hold(expected_bytes_);
}

PageMap::Growth::~Growth() {
  if (is_granted_ && pages_.physical_bytes_ != expected_bytes_) pages_.tell_neighbours();
}

PageMap::~PageMap() {
  const auto give_back = [this](Departure departure) {
    best_effort("returning a page", [&] { finish(departure); });
  };
  for (const Departure& departure : departures_) give_back(departure);
  for (const auto& [start, page] : mapped_) give_back({start, page, nullptr, true});
}

// The records are made before the driver is asked for anything. From then on the mapping counts
// as departing until it is complete, so `drain` undoes whatever a failure leaves.
template <class Obtain>
bool PageMap::attach(const std::shared_ptr<Page>& page, Address start, Obtain obtain) {
  Mappings mapping{{start, page}};
  std::list<Departure> undo{{start, page, nullptr, false}};
  if (!obtain()) return false;
  const auto departure = undo.begin();
  departures_.splice(departures_.end(), undo);
  ++page->addresses;
  if (!suspended_.contains(start)) addresses_.occupy({start, page->bytes});

  device_.map(start, page->bytes, page->handle);
  departure->mapped = true;
  if (!device_.grant_access(start, page->bytes)) return false;
  departures_.erase(departure);
  mapped_.merge(mapping);
  suspended_.erase(start);
  usable_bytes_ += page->bytes;
  return true;
}

bool PageMap::create(Range at) {
  auto paid = budget_.pay(at.bytes);
  if (!paid) return false;
  const auto page = std::make_shared<Page>(Page{.bytes = at.bytes, .paid = std::move(*paid)});
  return attach(page, at.start, [&] {
    const auto handle = device_.create_page(at.bytes);
    if (!handle) return false;
    page->handle = *handle;
    peak_bytes_ = std::max(peak_bytes_, physical_bytes_ += at.bytes);
    ++counts_.created;
    counts_.created_bytes += at.bytes;
    return true;
  });
}

bool PageMap::move(Address from, Address to, Fence old_users) {
  const auto mapping = mapped_.find(from);
  std::list<Departure> record{{from, mapping->second, std::move(old_users), true}};
  if (!attach(mapping->second, to, [] { return true; })) return false;
  ++counts_.moved;
  counts_.moved_bytes += mapping->second->bytes;
  depart(mapping, record);
  return true;
}

void PageMap::evict(Address start, Fence users) {
  const auto mapping = mapped_.find(start);
  std::list<Departure> record{{start, mapping->second, std::move(users), true}};
  depart(mapping, record);
}

void PageMap::suspend(Address start) {
  const auto mapping = mapped_.find(start);
  if (mapping == mapped_.end()) return;
  std::map<Address, std::size_t> record{{start, mapping->second->bytes}};
  evict(start, nullptr);
  suspended_.merge(record);
}

void PageMap::forget_if_suspended(Range at) {
  RangeNode::top_up_reserve();
  if (suspended_.erase(at.start) != 0) addresses_.vacate(at);
}

void PageMap::tell_neighbours() noexcept {
  if (Membership* const member = budget_.membership()) member->hold_only(physical_bytes_);
}

void PageMap::depart(Mappings::iterator mapping, std::list<Departure>& record) noexcept {
  usable_bytes_ -= mapping->second->bytes;
  mapped_.erase(mapping);
  departures_.splice(departures_.end(), record);
}

// May be called again after a failure.
void PageMap::finish(Departure& departure) {
  Page& page = *departure.page;
  if (departure.mapped) device_.unmap(departure.start, page.bytes);
  departure.mapped = false;
  if (page.addresses == 1) {
    device_.release_page(page.handle);
    physical_bytes_ -= page.bytes;
    page.paid = {};
    ++counts_.released;
  }
  --page.addresses;
  if (!suspended_.contains(departure.start)) addresses_.vacate({departure.start, page.bytes});
}

// Neighbours hear of the pages that went, even if the driver refuses the next one.
void PageMap::drain() {
  const auto report = [before = physical_bytes()](PageMap* map) {
    if (map->physical_bytes_ != before) map->tell_neighbours();
  };
  const std::unique_ptr<PageMap, decltype(report)> at_end(this, report);
  const Event* pending = nullptr;  // neighbours mostly share a fence, so it is asked about once
  for (auto departure = departures_.begin(); departure != departures_.end();) {
    const Fence& users = departure->users;
    if (users && (users.get() == pending || !users->has_passed())) {
      pending = users.get();
      ++departure;
    } else {
      finish(*departure);
      departure = departures_.erase(departure);
    }
  }
}

void PageMap::list_fences(std::vector<Fence>& fences) const {
  for (const Departure& departure : departures_) {
    if (departure.users) fences.push_back(departure.users);
  }
}

void PageMap::grant_access_again() {
  for (const auto& [start, page] : mapped_) {
    if (!device_.grant_access(start, page->bytes)) {
      throw Error(ErrorCode::out_of_memory, "the driver has no memory to map the pool for a peer");
    }
  }
}

std::vector<Range> PageMap::all() const {
  std::vector<Range> pages;
  for (const auto& [start, page] : mapped_) pages.push_back({start, page->bytes});
  return pages;
}

Range PageMap::page_at(Address address) const {
  const auto above = mapped_.upper_bound(address);
  const Range page = above == mapped_.begin()
                         ? Range()
                         : Range{std::prev(above)->first, std::prev(above)->second->bytes};
  if (!page.contains(address)) throw InvalidArgument("no page is at that address");
  return page;
}

ExportedPage PageMap::export_at(Address address) const {
  const Page& page = *mapped_.at(page_at(address).start);
  return {page.bytes, {device_.export_page(page.handle), "exporting a page"}};
}

void PageMap::validate() const {
  const Geometry& geometry = addresses_.geometry();
  std::map<const Page*, int> references;
  std::vector<Range> ranges;
  std::size_t usable = 0;
  for (const auto& [start, page] : mapped_) {
    ensure(++references[page.get()] == 1, "a page is in use at one address only");
    ranges.push_back({start, page->bytes});
    usable += page->bytes;
  }
  for (const Departure& departure : departures_) {
    ++references[departure.page.get()];
    if (!suspended_.contains(departure.start))
      ranges.push_back({departure.start, departure.page->bytes});
  }
  for (const auto& [start, bytes] : suspended_) ranges.push_back({start, bytes});
  std::size_t physical = 0;
  for (const auto& [page, count] : references) {
    ensure(page->addresses == count, "a page knows how many addresses it has");
    ensure(page->paid.units() == page->bytes, "each page is paid for");
    physical += page->bytes;
  }
  ensure(physical == physical_bytes_ && usable == usable_bytes_, "the page map knows its bytes");

  for (const Zone zone : kZones) {
    addresses_.vacant(zone).validate();
    addresses_.vacant(zone).for_each(1, [&](const Range& range) { ranges.push_back(range); });
  }
  std::ranges::sort(ranges, {}, &Range::start);
  Address next = geometry.whole.start;
  for (const Range& range : ranges) {
    ensure(range.start == next, "pages and vacant addresses tile the reservation");
    next = range.end();
  }
  ensure(next == geometry.whole.end(), "pages and vacant addresses fill the reservation");
}

}  // namespace jitalloc

// Which page stands behind which addresses. Pages differ in size and cannot be split.
// Guarded by the pool's pages lock. A call that fails leaves nothing for the caller to undo.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "jitalloc/allocator/blocks.hpp"
#include "jitalloc/allocator/pages/budget.hpp"
#include "jitalloc/allocator/ranges/address_space.hpp"
#include "jitalloc/allocator/statistics.hpp"
#include "jitalloc/gpu/event.hpp"

namespace jitalloc {

class PageMap {
 public:
  // The right to make pages, up to some bytes in all. A shared budget is asked once for the whole,
  // and gets back what was not made. The map is not drained meanwhile.
  class Growth {
   public:
    Growth(PageMap& pages, std::size_t bytes);
    Growth(const Growth&) = delete;
    Growth& operator=(const Growth&) = delete;
    ~Growth();

    explicit operator bool() const { return is_granted_; }
    // False when the limit or the driver has no memory.
    [[nodiscard]] bool create(Range at) const { return pages_.create(at); }

   private:
    PageMap& pages_;
    const std::size_t expected_bytes_;
    bool is_granted_ = true;
  };

  // It keeps `physical_bytes` up to date, for readers who have no lock.
  PageMap(Device& device, AddressSpace& addresses, Budget& budget,
          std::atomic<std::size_t>& physical_bytes)
      : device_(device), addresses_(addresses), budget_(budget), physical_bytes_(physical_bytes) {}
  PageMap(const PageMap&) = delete;
  PageMap& operator=(const PageMap&) = delete;
  // No work may be queued on any page.
  ~PageMap();

  // Waits for nothing. The old addresses stay mapped, and out of use, until the fence passes.
  // False when the driver has no memory.
  bool move(Address from, Address to, Fence old_users);
  // The page goes back to the driver, and its bytes to the budget, once the fence passes.
  void evict(Address start, Fence users);
  // As `evict`, with no work queued, but the addresses stay taken until a page is made
  // there again. It ignores a page that is not there.
  void suspend(Address start);
  void forget_if_suspended(Range at);
  [[nodiscard]] bool is_suspended(Range at) const { return suspended_.contains(at.start); }
  [[nodiscard]] bool is_mapped(Range at) const { return mapped_.contains(at.start); }
  // Finishes the moves and evictions whose fences have passed.
  void drain();
  // Adds the fences that `drain` is waiting for.
  void list_fences(std::vector<Fence>& fences) const;
  // After the device has gained a peer.
  void grant_access_again();

  [[nodiscard]] std::vector<Range> all() const;
  // Both throw InvalidArgument unless a page is there.
  [[nodiscard]] Range page_at(Address address) const;
  [[nodiscard]] ExportedPage export_at(Address address) const;

  // Visits the pages that lie wholly within the range, in address order, while `visit` says so.
  template <class Visit>
  void for_each_within(Range range, Visit&& visit) const {
    for (auto page = mapped_.lower_bound(range.start); page != mapped_.end(); ++page) {
      const Range at{page->first, page->second->bytes};
      if (at.end() > range.end() || !visit(at)) return;
    }
  }

  [[nodiscard]] std::size_t physical_bytes() const { return physical_bytes_; }
  // Those of pages that are not on their way out.
  [[nodiscard]] std::size_t usable_bytes() const { return usable_bytes_; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }
  [[nodiscard]] bool has_departures() const { return !departures_.empty(); }
  [[nodiscard]] const PageCounts& counts() const { return counts_; }
  void reset_peak() { peak_bytes_ = physical_bytes_; }
  void validate() const;

 private:
  struct Page {
    std::size_t bytes = 0;
    PageHandle handle = 0;
    Semaphore::Reservation paid;
    int addresses = 0;  // how many entries here refer to it
  };
  using Mappings = std::map<Address, std::shared_ptr<Page>>;

  // Addresses that a page is leaving.
  struct Departure {
    Address start;
    std::shared_ptr<Page> page;
    Fence users;
    bool mapped;
  };

  bool create(Range at);
  template <class Obtain>
  bool attach(const std::shared_ptr<Page>& page, Address start, Obtain obtain);
  void depart(Mappings::iterator mapping, std::list<Departure>& record) noexcept;
  void finish(Departure& departure);
  void tell_neighbours() noexcept;

  Device& device_;
  AddressSpace& addresses_;
  Budget& budget_;
  Mappings mapped_;
  std::list<Departure> departures_;
  std::map<Address, std::size_t> suspended_;  // from the moment that each begins to depart
  std::atomic<std::size_t>& physical_bytes_;
  std::size_t usable_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  PageCounts counts_;
};

}  // namespace jitalloc

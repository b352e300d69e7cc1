// Finds pages for a lane that has no range long enough. It lives for one request, under the
// pages lock.
#pragma once

#include "jitalloc/allocator/paths/builder.hpp"
#include "jitalloc/allocator/paths/gather.hpp"

namespace jitalloc {

// How far a request may go for memory.
struct Reach {
  Donors donors = Donors::unattended;
  bool uses_room = false;  // which is otherwise left to others
};

class Supplier {
 public:
  Supplier(PoolState& pool, const Request& request, std::size_t live_bytes);

  // Serves the request from the lane, with more pages if need be. 0 if it cannot.
  Address serve(Lane& lane, Reach reach);

 private:
  Address take(Lane& lane, Zone zone) const;
  Address put_and_take(Lane& lane, const std::optional<StampedRange>& range) const;
  Address serve_in_arena(Lane& lane, Reach reach);
  std::optional<StampedRange> borrow_pages(std::size_t bytes, Reach reach);
  std::optional<StampedRange> build_with_growth(Lane& lane, const Order& order, Reach reach);

  PoolState& pool_;
  const Request& request_;
  std::size_t live_bytes_;
  std::size_t granule_;
  // Lowered when pages are refused that the figures had room for.
  std::size_t most_growth_ = kEverything;
};

}  // namespace jitalloc

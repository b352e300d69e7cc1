// What a request may try once the pool's own pages are not enough. The caller holds no lock.
#pragma once

#include "jitalloc/allocator/paths/pool_state.hpp"
#include "jitalloc/allocator/paths/request.hpp"

namespace jitalloc {

// Other threads and processes can make a look miss what the figures show to be there.
inline constexpr int kMostLooks = 8;

// These return whether another look is worthwhile.

bool spill_for(PoolState& pool, const Request& request, const Statistics& statistics);

// It lives for one request, so that all its pleas share one timeout.
class LastResorts {
 public:
  explicit LastResorts(PoolState& pool) : pool_(pool) {}

  // Spills the pool's own objects, or else asks its neighbours.
  bool try_for(const Request& request, const Statistics& statistics);

 private:
  PoolState& pool_;
  std::optional<Deadline> end_of_hand_over_;
};

}  // namespace jitalloc

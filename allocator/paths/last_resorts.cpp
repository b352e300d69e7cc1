#include "jitalloc/allocator/paths/last_resorts.hpp"

#include "jitalloc/allocator/paths/neighbours.hpp"

namespace jitalloc {

// A capture must not wait for the copies that a spill makes.
bool spill_for(PoolState& pool, const Request& request, const Statistics& statistics) {
  Relief* const relief = pool.relief;
  return relief != nullptr && request.id != kCapturing &&
         relief->relieve(request.bytes, statistics);
}

bool LastResorts::try_for(const Request& request, const Statistics& statistics) {
  if (spill_for(pool_, request, statistics)) return true;
  if (!end_of_hand_over_) end_of_hand_over_ = time_now() + pool_.settings.handover_timeout;
  return ask_neighbours(pool_, need_of(pool_, request.bytes, statistics), *end_of_hand_over_);
}

}  // namespace jitalloc

#include "jitalloc/allocator/objects/home.hpp"

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/objects/lifetime.hpp"
#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

struct Candidate {
  TrackedObject* object;
  ObjectId id;
  std::uint32_t distance;
};

// The idle ones among a sample, with the one that is needed last at the front. A sample finds one
// of the best few in a hundred, and costs a hit nothing.
std::vector<Candidate> rank_candidates(Home& home, std::size_t sample) {
  const std::uint32_t now = home.store.clock.load(std::memory_order_relaxed);
  std::vector<Candidate> candidates;
  const std::lock_guard roster(home.roster);
  const std::size_t count = home.residents.size();
  for (std::size_t i = 0; i < std::min(sample, count); ++i) {
    TrackedObject& object = *home.residents[sample >= count ? i : home.random() % count];
    const std::lock_guard lock(object.mutex);
    if (object.users == 0) candidates.push_back({&object, object.id, object.rhythm.distance(now)});
  }
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::distance);
  return candidates;
}

std::size_t spill_some(Home& home, std::size_t bytes) {
  constexpr std::size_t kSample = 128;
  std::size_t freed = 0;
  for (std::size_t sample = kSample; freed < bytes;) {
    const std::vector<Candidate> candidates = rank_candidates(home, sample);
    const std::size_t before = freed;
    // Only a sample's best are worth taking, unless it was everyone.
    const std::size_t most = sample == kSample ? kSample / 8 : candidates.size();
    for (std::size_t i = 0; i < std::min(most, candidates.size()) && freed < bytes; ++i) {
      best_effort("spilling an object",
                  [&] { freed += try_to_spill(*candidates[i].object, candidates[i].id, home); });
    }
    if (freed == before && std::exchange(sample, Pool::kAll) != kSample) break;
  }
  return freed;
}

}  // namespace

Home::Home(StoreState& owner, Pool& memory, Pool& pinned)
    : store(owner),
      pool(memory),
      device(memory.hardware()),
      stager(pinned),
      staging(pinned.reserve(device.info().is_gpu ? 2 * stager.chunk_bytes() : 0, "spilling")),
      stream(device.create_stream()) {
  if (pool.set_relief(*this)) return;
  device.destroy_stream(stream);
  throw InvalidArgument(name_of_device(device.info().ordinal) +
                        "'s pool serves another store already");
}

Home::~Home() {
  pool.remove_relief();
  if (device.reachable())
    best_effort("destroying a stream", [this] { device.destroy_stream(stream); });
}

bool Home::relieve(std::size_t requested_bytes, const Statistics& statistics) noexcept {
  if (!store.is_usable()) return false;
  std::unique_lock one_at_a_time(spilling);
  {
    // Nothing moves for a request that could not fit even with every object gone.
    const std::lock_guard lock(roster);
    if (requested_bytes > statistics.obtainable_bytes() + statistics.trapped_bytes + resident_bytes)
      return false;
  }
  std::size_t freed = 0;
  best_effort("spilling", [&] {
    freed = spill_some(*this, std::max<std::size_t>(statistics.shortfall(requested_bytes), 1));
  });
  one_at_a_time.unlock();
  run_due_callbacks(store);
  return freed != 0;
}

void Home::admit(TrackedObject& object) noexcept {
  object.place_at_home = residents.size();
  residents.push_back(&object);
  resident_bytes += padded(object.whole().size());
}

void Home::dismiss(TrackedObject& object) noexcept {
  residents.back()->place_at_home = object.place_at_home;
  residents[object.place_at_home] = residents.back();
  residents.pop_back();
  resident_bytes -= padded(object.whole().size());
}

Home::Occupancy Home::occupancy() {
  Occupancy total;
  const std::lock_guard lock(roster);
  for (TrackedObject* object : residents) {
    const std::lock_guard its_own(object->mutex);
    if (object->lasting_pins == 0)
      (object->users == 0 ? total.idle_bytes : total.busy_bytes) += padded(object->whole().size());
  }
  return total;
}

}  // namespace jitalloc

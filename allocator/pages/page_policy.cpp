#include "jitalloc/allocator/pages/page_policy.hpp"

#include <bit>

namespace jitalloc {
namespace {

// A page that holds one live byte is trapped, so small pages waste less. But each costs the same
// driver calls, whatever its size.
std::size_t page_size(const Demand& demand, std::size_t ceiling) {
  std::size_t bytes = std::min({kLargestPage, demand.peak / 64, ceiling / 512});
  // Whether the job fits will depend on the pages that hold its last bytes.
  const std::size_t slack = less_or_zero(ceiling, demand.peak);
  if (slack < ceiling / 3) bytes = std::min(bytes, slack / 512);
  // Moves have not kept the pool small, so its holes are shorter than its pages.
  if (demand.physical > demand.peak + demand.peak / 50) bytes = std::min(bytes, demand.peak / 512);
  return std::bit_floor(bytes);
}

// The size up to which the pool grows rather than moves pages. A little slack lets a repeating
// job settle, and never map again.
std::size_t comfortable_size(const Demand& demand, std::size_t ceiling) {
  // Moves scatter later blocks over more pages, which a job near its limit cannot afford.
  if (demand.peak > ceiling - ceiling / 5) return ceiling;
  constexpr std::size_t kWorthMovingFor = 128 * MiB;
  return demand.peak + demand.peak / (demand.request < kWorthMovingFor ? 50 : 200);
}

}  // namespace

Terms choose_terms(const Demand& demand, std::size_t ceiling, std::size_t growth,
                   std::size_t granule) {
  if (demand.zone == kSmallZone) return {granule, granule, growth, growth};
  const std::size_t eager = less_or_zero(comfortable_size(demand, ceiling), demand.physical);
  return {granule, round_up(std::max(page_size(demand, ceiling), granule), granule), growth,
          std::min(eager, growth)};
}

}  // namespace jitalloc

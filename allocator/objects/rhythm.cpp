#include "jitalloc/allocator/objects/rhythm.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace jitalloc {

// A forward sweep repeats one gap, and forward then backward alternates two. The period that has
// fitted best is taken to go on; one too long to have been tested counts as a fair fit.
std::int64_t Rhythm::next_gap() const noexcept {
  const std::uint32_t gaps = std::clamp<std::uint32_t>(count_, 1, kKept) - 1;
  double least_error = std::numeric_limits<double>::max();
  std::int64_t guess = 0;
  for (std::uint32_t period = 1; period <= gaps; ++period) {
    std::int64_t misses = 0;
    std::int64_t total = 1;
    for (std::uint32_t age = 0; age + period < gaps; ++age) {
      misses += std::abs(gap(age) - gap(age + period));
      total += gap(age) + gap(age + period);
    }
    // A longer period has had fewer chances to be wrong.
    const double error =
        (period == gaps ? 0.2 : static_cast<double>(misses) / static_cast<double>(total)) +
        0.01 * period;
    if (error < least_error) {
      least_error = error;
      guess = gap(period - 1);
    }
  }
  return guess;
}

std::uint32_t Rhythm::distance(std::uint32_t now) const noexcept {
  // Another thread may have noted a use since `now` was read.
  const std::int64_t age = std::max(static_cast<std::int32_t>(now - use(0)), 0);
  return static_cast<std::uint32_t>(std::abs(next_gap() - age));
}

}  // namespace jitalloc

// Processes that share a budget on the host device, while they are stopped and killed at random.
#pragma once

#include <chrono>
#include <cstdint>

namespace jitalloc::fuzz {

struct CrowdResult {
  std::uint64_t operations = 0;
  std::chrono::nanoseconds slowest_return{};  // from a kill until the victim's share was back
};

// Throws std::runtime_error if the limit is passed, a member hangs or fails, or a share is lost.
CrowdResult run_crowd(unsigned members, unsigned kills, std::uint64_t seed);

}  // namespace jitalloc::fuzz

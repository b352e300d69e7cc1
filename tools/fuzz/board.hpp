// What the process that runs programs tells the one that started it. It survives a crash.
#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

struct Board {
  using Count = std::atomic<std::uint64_t>;

  std::array<Count, 128> applied;  // by operation
  Count programs;
  Count faults;
  Count refusals;
  Count retries;
  Count spills;
  Count switches;
  Count digest;  // of every scheduled switch and every result
  Count heartbeat;

  // What is running now.
  std::uint64_t seed;
  Setup setup;
  std::array<char, 4096> finding;
};

// Shared with the children that are forked after the first call.
Board& board();
void add_to_digest(std::uint64_t value);

// Posts the finding and ends the process, leaving everything as it is for a debugger.
[[noreturn]] void report_finding(std::string_view finding);

inline void expect(bool holds, std::string_view promise) {
  if (!holds) report_finding(promise);
}

}  // namespace jitalloc::fuzz

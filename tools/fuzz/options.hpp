// What `jitalloc fuzz` was asked to do. The command hands this to the harness as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitalloc::fuzz {

struct Options {
  std::uint64_t seed = 1;
  double seconds = 10;
  std::uint64_t programs = 0;  // 0 for as many as there is time for
  std::string device;
  unsigned threads = 4;
  std::size_t limit = 0;              // 0 to vary it
  std::vector<std::string> features;  // empty for all
  std::vector<std::string> without;
  bool deterministic = false;
  bool faults = false;
  std::string replay;
};

#define JITALLOC_FUZZ_OPTIONS_AS_JSON                                                          \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Options, seed, seconds, programs, device, threads, limit, \
                                     features, without, deterministic, faults, replay)

}  // namespace jitalloc::fuzz

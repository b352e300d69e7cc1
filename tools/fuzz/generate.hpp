// Makes programs, from a seed or from a coverage-guided fuzzer's bytes.
#pragma once

#include <span>

#include "jitalloc/tools/fuzz/options.hpp"
#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

struct Generated {
  Program program;
  // It is short, and is to be run again for each fault that could strike it.
  bool sweeps_faults = false;
};

Generated generate(std::uint64_t seed, const Options& options);
Program decode(std::span<const std::uint8_t> bytes, const Options& options);

// Throws InvalidArgument for a name that is no feature.
void check_features(const Options& options);

}  // namespace jitalloc::fuzz

// Runs one program in this process. A finding ends the process.
#pragma once

#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

// What the library did that a fault could have struck.
struct Exposure {
  std::uint64_t calls = 0;
  std::uint64_t allocations = 0;
};

Exposure run(const Program& program);

}  // namespace jitalloc::fuzz

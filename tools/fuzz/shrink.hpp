// Makes a failing program short, and repeatable if it can be.
#pragma once

#include <string>

#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

struct Failure {
  Program program;
  std::string finding;
};

Failure shrink(Failure failure);

}  // namespace jitalloc::fuzz

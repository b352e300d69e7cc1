// Takes a dump of one pool.
#pragma once

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {

inline Dump dump_of(const Pool& pool) { return inspect(std::array{&pool}, nullptr); }

}  // namespace jitalloc::test

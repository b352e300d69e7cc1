// Copies between any two layouts of a shape, at close to the speed of memory.
#pragma once

#include "jitalloc/buffers/executor.hpp"
#include "jitalloc/buffers/view.hpp"

namespace jitalloc {

// The views may overlap each other. Throws InvalidArgument, before any byte is written, unless
// they have the same type and extents and `to` does not overlap itself.
void strided_copy(const View& to, const ConstView& from, const Executor& executor = {});

}  // namespace jitalloc

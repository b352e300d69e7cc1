// Describes a trace as a dump would: the pool at its peak, with the history of the whole run.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/tools/trace/trace.hpp"

namespace jitalloc::replay {

// Its history counts events in place of seconds.
PoolDump portray(trace::Reader& reader);

}  // namespace jitalloc::replay

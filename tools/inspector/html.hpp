// One self-contained page. It has no script, and its policy lets it load nothing.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"

namespace jitalloc::inspector {

std::string report_on_dump(const Dump& dump);
std::string report_on_trace(const std::string& name, const PoolDump& at_peak);

}  // namespace jitalloc::inspector

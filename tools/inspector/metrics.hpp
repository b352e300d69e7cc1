// Dumps in Prometheus's text format.
#pragma once

#include "jitalloc/tools/inspector/processes.hpp"

namespace jitalloc::inspector {

std::string to_metrics(const std::vector<Process>& processes);

}  // namespace jitalloc::inspector

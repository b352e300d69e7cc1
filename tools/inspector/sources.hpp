// Gets the dump that a command's argument names.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/tools/trace/line_reader.hpp"

namespace jitalloc::inspector {

// A bare number is a process. A file of that name can be given as ./NAME.
std::optional<int> pid_in(const std::string& argument);

// A file may be gzipped, and "-" is standard input. Both throw InvalidArgument, and the first
// Unreachable.
Dump load_dump(const std::string& argument);
Dump read_dump(trace::LineReader& file);

}  // namespace jitalloc::inspector

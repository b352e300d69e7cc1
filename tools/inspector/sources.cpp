#include "jitalloc/tools/inspector/sources.hpp"

#include <fmt/core.h>

#include <charconv>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/inspector/processes.hpp"

namespace jitalloc::inspector {

std::optional<int> pid_in(const std::string& argument) {
  int pid = 0;
  const char* const end = argument.data() + argument.size();
  const auto read = std::from_chars(argument.data(), end, pid);
  return read.ec == std::errc() && read.ptr == end ? std::optional(pid) : std::nullopt;
}

Dump load_dump(const std::string& argument) {
  if (const auto pid = pid_in(argument)) return parse_dump(fetch_dump(*pid));
  trace::LineReader file(argument);
  return read_dump(file);
}

Dump read_dump(trace::LineReader& file) try {
  return parse_dump(file.whole(Dump::kLargestText));
} catch (const InvalidArgument& error) {
  throw InvalidArgument(fmt::format("{}: {}", file.position(), error.what()));
}

}  // namespace jitalloc::inspector

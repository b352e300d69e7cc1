// The library's log, on standard error. Only warnings and errors show by default.
#pragma once

#include <string_view>

namespace jitalloc {

enum class LogLevel { debug, info, warning, error, off };

void set_log_level(LogLevel level) noexcept;
// Lets a caller skip the formatting of a message that nobody would see.
bool logs(LogLevel level) noexcept;
[[gnu::noinline]] void log(LogLevel level, std::string_view message) noexcept;

}  // namespace jitalloc

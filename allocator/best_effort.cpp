#include "jitalloc/allocator/best_effort.hpp"

#include <fmt/core.h>

#include <array>

#include "jitalloc/config/log.hpp"

namespace jitalloc {

// NOLINTNEXTLINE(bugprone-exception-escape): the format is fixed, and nothing is allocated
void log_failure(const char* work, const std::exception& error) noexcept {
  std::array<char, 1024> text{};  // on the stack, since the failure may be the heap's
  const auto written =
      fmt::format_to_n(text.data(), text.size(), "{} failed: {}", work, error.what());
  log(LogLevel::error, {text.data(), std::min(written.size, text.size())});
}

}  // namespace jitalloc

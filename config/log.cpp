#include "jitalloc/config/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <atomic>

namespace jitalloc {
namespace {

std::atomic<LogLevel> threshold{LogLevel::warning};

}  // namespace

void set_log_level(LogLevel level) noexcept { threshold.store(level, std::memory_order_relaxed); }

bool logs(LogLevel level) noexcept { return level >= threshold.load(std::memory_order_relaxed); }

void log(LogLevel level, std::string_view message) noexcept {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err, spdlog::level::off};
  if (!logs(level)) return;
  try {
    // Messages are rare, so each gets its own logger: there is no lock for a fork to inherit,
    // nothing to outlive at exit, and no entry in the host program's spdlog registry.
    spdlog::logger logger("jitalloc", std::make_shared<spdlog::sinks::stderr_sink_st>());
    logger.set_pattern("%n[%P]: %l: %v");
    logger.set_level(spdlog::level::debug);
    logger.log(kLevels.at(static_cast<std::size_t>(level)), message);
  } catch (const std::bad_alloc&) {
    // Losing a message is better than failing the call that wrote it.
  }
}

}  // namespace jitalloc

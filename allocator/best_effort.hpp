// For work that has no caller to tell: destructors, the service thread, chores after a success.
#pragma once

#include <exception>

namespace jitalloc {

void log_failure(const char* work, const std::exception& error) noexcept;

// Returns whether the work was done. A failure goes to the log.
template <class Work>
bool best_effort(const char* name, Work&& work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    log_failure(name, error);
    return false;
  }
}

}  // namespace jitalloc

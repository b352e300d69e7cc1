// For work that has no caller to tell: destructors, the service thread, chores after a success.
#pragma once

#include <exception>

namespace jitalloc {

// NOLINTNEXTLINE(bugprone-exception-escape): see its definition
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

// For work whose caller cannot try again: it gets a second chance here.
template <class Work>
bool insist(const char* name, Work&& work) noexcept {
  return best_effort(name, work) ? true : best_effort(name, work);
}

}  // namespace jitalloc

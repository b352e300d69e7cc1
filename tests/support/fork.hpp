// A sanitizer's heap, unlike the C library's, is not locked for a fork. If another thread is inside
// it, the child hangs at its first allocation.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "jitalloc/tests/support/sanitized.hpp"

namespace jitalloc::test {

inline bool other_threads_sleep() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::none_of(begin(tasks), end(tasks), [](const auto& task) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    return task.path().filename() != std::to_string(gettid()) && !status.empty() &&
           status.find(") S ") == std::string::npos;
  });
}

inline pid_t fork_with_sound_heap() {
  // Twice, since a thread may wake one that was already looked at.
  for (int quiet_looks = 0; kSanitized && quiet_looks < 2; std::this_thread::yield())
    quiet_looks = other_threads_sleep() ? quiet_looks + 1 : 0;
  return fork();
}

}  // namespace jitalloc::test

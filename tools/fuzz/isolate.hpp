// Runs work in a child process, where a finding, a crash and a hang all end alike. The caller
// never starts the driver, so each child may.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace jitalloc::fuzz {

struct Isolation {
  std::chrono::seconds patience{10};
  bool is_silent = false;  // drops what the child prints, such as a sanitizer's report
};

// The finding, if there was one.
std::optional<std::string> isolate(const Isolation& isolation, const std::function<void()>& work);

}  // namespace jitalloc::fuzz

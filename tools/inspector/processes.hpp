// Finds the running processes that use jitalloc, and asks them for dumps.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "jitalloc/allocator/inspection/dump.hpp"

namespace jitalloc::inspector {

class Unreachable : public std::runtime_error {
 public:
  enum class Reason { not_found, not_permitted, no_answer };

  Unreachable(Reason why, const std::string& message) : std::runtime_error(message), reason(why) {}

  Reason reason;
};

// Throws Unreachable.
std::string fetch_dump(int pid);

struct Process {
  int pid = 0;
  std::optional<Dump> dump;
  std::string trouble;  // where there is no dump
};

// This user's, or for root everyone's, in the order of their ids. All are asked at once.
std::vector<Process> dump_all_processes();

}  // namespace jitalloc::inspector

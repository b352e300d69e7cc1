// A shared budget's members on one GPU, at one moment.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jitalloc {

struct BudgetMember {
  int pid = 0;
  std::optional<int> rank;
  std::string command;
  std::string gpu;
  std::size_t held_bytes = 0;
  std::size_t guaranteed_bytes = 0;
  std::size_t ceiling_bytes = 0;
  std::size_t wanted_bytes = 0;  // while it waits
};

struct BudgetView {
  std::string name;
  std::size_t limit_bytes = 0;
  std::size_t room_bytes = 0;         // that the viewer could add
  std::vector<BudgetMember> members;  // the largest first
};

}  // namespace jitalloc

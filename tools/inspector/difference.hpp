// What changed between two dumps.
#pragma once

#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::inspector {

struct Change {
  [[nodiscard]] std::int64_t bytes() const { return std::int64_t(after_bytes - before_bytes); }

  std::string name;
  std::size_t before_bytes = 0;
  std::size_t after_bytes = 0;
  std::int64_t blocks = 0;
};

// Only what changed is listed, with the most growth first.
struct PoolDifference {
  int device = 0;
  std::string title;
  std::vector<Change> categories;
  std::vector<std::pair<Ranking, std::vector<Change>>> holders;
};

std::vector<PoolDifference> compare(const Dump& before, const Dump& after);
void show(Page& page, const std::vector<PoolDifference>& pools, std::size_t most_rows);

}  // namespace jitalloc::inspector

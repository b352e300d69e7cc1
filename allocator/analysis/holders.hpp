// Ranks a survey's live blocks by what they have in common.
#pragma once

#include <unordered_map>

#include "jitalloc/allocator/diagnosis.hpp"
#include "jitalloc/allocator/paths/survey.hpp"

namespace jitalloc {

// The shapes of blocks that have one. Any other block's shape is its size.
struct KnownShapes {
  std::vector<std::string> names;
  std::unordered_map<Address, std::uint32_t> at;
};

Rankings rank_holders(const Survey& survey, const KnownShapes& shapes = {});

// Finds the milestone at which a block's epoch began, or the nearest before it that was kept.
class Calendar {
 public:
  explicit Calendar(const std::vector<Milestone>& history) : history_(history) {}

  [[nodiscard]] const Milestone& birth_of(const Block& block) const;
  [[nodiscard]] double seconds_since(const Milestone& milestone) const;

 private:
  const std::vector<Milestone>& history_;
};

}  // namespace jitalloc

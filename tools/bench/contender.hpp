// An allocator under test. Each of its runs is a fresh process of the player.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jitalloc::bench {

enum class Gpu { null, real };

// The player's figures. Empty when the allocator ran out of memory.
using Figures = std::map<std::string, double>;

struct Contender {
  [[nodiscard]] Figures play(const std::filesystem::path& trace, const std::string& mode,
                             std::size_t capacity, int threads = 1) const;

  std::string name;
  std::filesystem::path player;
  std::filesystem::path library;
  std::string prefix;
  std::string environment;  // assignments, for a shell
  bool survives_pressure = true;
};

// jitalloc comes first. A peer that has not been built is left out, with a note.
std::vector<Contender> find_contenders(const std::filesystem::path& folder, Gpu gpu);

}  // namespace jitalloc::bench

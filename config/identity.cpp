#include "jitalloc/config/identity.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>

#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < 0) return std::nullopt;
  return number;
}

}  // namespace

std::optional<int> process_rank() {
  for (const char* variable : {"RANK", "OMPI_COMM_WORLD_RANK"}) {
    if (const auto rank = number_in(variable)) return rank;
  }
  // Slurm numbers even a job of one task.
  return number_in("SLURM_NTASKS") > 1 ? number_in("SLURM_PROCID") : std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string command_line() {
  std::string line(256, '\0');
  std::ifstream("/proc/self/cmdline").read(line.data(), std::ssize(line));
  std::ranges::replace(line, '\0', ' ');
  return std::string(trim(line));
}

}  // namespace jitalloc

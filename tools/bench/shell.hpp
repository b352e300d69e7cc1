// Runs the programs that a benchmark is measured in, or against.
#pragma once

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace jitalloc::bench {

inline std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? std::string("'\\''") : std::string{letter};
  return word + "'";
}

// Throws unless the command succeeds.
inline std::string output_of(const std::string& command) {
  std::FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string output;
  for (std::array<char, 4096> chunk{}; std::fgets(chunk.data(), chunk.size(), pipe) != nullptr;)
    output += chunk.data();
  if (pclose(pipe) != 0) throw std::runtime_error("this failed: " + command);
  return output;
}

}  // namespace jitalloc::bench

// The cells of a trace's row, as a logger writes them or a spreadsheet saves them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace jitalloc::trace {

// Without their quotes and padding. They point into the line.
void split(std::string_view line, char separator, std::vector<std::string_view>& cells);

// In any letter case. The word is given in lower case.
bool is_word(std::string_view cell, std::string_view word);

// Both throw InvalidArgument.
std::uint64_t parse_handle(std::string_view cell, const char* column);
std::size_t parse_bytes(std::string_view cell);

}  // namespace jitalloc::trace

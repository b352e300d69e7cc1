// Helpers for text that users supplied.
#pragma once

#include <string>
#include <string_view>

namespace jitalloc {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// For messages: in quotes, cut short, and with control bytes escaped so that it stays text.
std::string quote(std::string_view text);
// The same escapes, with no quotes and nothing cut.
std::string printable(std::string_view text);

// "1 block", "2 blocks"
std::string count_of(std::size_t count, std::string_view noun);

// The number of single-letter edits and swaps that turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace jitalloc

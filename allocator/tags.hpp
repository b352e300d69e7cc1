// Tags say what memory is for. They are shared by every pool, and last as long as the process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jitalloc {

class Mutex;

using TagId = std::uint16_t;
inline constexpr TagId kUntagged = 0;
inline constexpr std::size_t kLongestName = 255;

// The same name always gives the same id, and the empty name gives kUntagged.
// Throws InvalidArgument for a longer name, or for the 65,536th.
TagId tag_named(std::string_view name);
std::string name_of_tag(TagId tag);

// Refuses a tag's or an arena's name that is too long.
void check_name(std::string_view name);

// For the fork handlers.
Mutex& tag_mutex();

}  // namespace jitalloc

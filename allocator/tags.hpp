// Tags say what memory is for, and libraries who asked for it. The names of both are shared by
// every pool, and last as long as the process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jitalloc {

class Mutex;

using TagId = std::uint16_t;
inline constexpr TagId kUntagged = 0;
inline constexpr std::size_t kLongestName = 255;

using LibraryId = std::uint8_t;
inline constexpr int kLibraryBits = 5;
// Those that jitalloc itself allocates as. Adapters name their own.
enum : LibraryId { kApplication, kObjectLibrary, kStagingLibrary, kHeapLibrary };

// The same name always gives the same id, and the empty name gives 0.
// Both throw InvalidArgument for a longer name, or when the ids have run out.
TagId tag_named(std::string_view name);
LibraryId library_named(std::string_view name);
// Throws InvalidArgument unless the name has been used, since it is then probably misspelt.
TagId known_tag(std::string_view name);

// These take no lock.
const std::string& name_of_tag(TagId tag);
const std::string& name_of_library(LibraryId library);

// Refuses a tag's or an arena's name that is too long.
void check_name(std::string_view name);

// For the fork handlers.
Mutex& tag_mutex();

}  // namespace jitalloc

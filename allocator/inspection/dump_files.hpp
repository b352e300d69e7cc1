// Saves dumps, and what is made from them.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string_view>

namespace jitalloc {

// The file appears whole or not at all. Throws std::system_error.
void save_whole(const std::filesystem::path& path, std::string_view text,
                mode_t mode = S_IRUSR | S_IWUSR);

// For a refusal. An empty folder stands for the user's own among the temporary files. A process
// has one file for its first refusal and one for its latest, and a folder keeps the newest 32.
std::filesystem::path save_refusal(std::filesystem::path folder, bool is_first,
                                   std::string_view text);

}  // namespace jitalloc

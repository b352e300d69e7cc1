// The folder beside the library that holds the fuzz harness, the simulated driver and Python's
// hook.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

namespace jitalloc::cli {

inline std::filesystem::path companions() {
  Dl_info library{};
  dladdr(dlsym(RTLD_NEXT, "jitalloc_alloc"), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path() / "jitalloc";
}

// For a variable that lists folders.
inline void put_first_in(const char* variable, const std::filesystem::path& folder) {
  const char* const others = std::getenv(variable);
  const bool has_others = others != nullptr && *others != '\0';
  setenv(variable,
         (has_others ? folder.string().append(":").append(others) : folder.string()).c_str(), 1);
}

}  // namespace jitalloc::cli

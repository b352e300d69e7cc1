#include "jitalloc/allocator/inspection/dump_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/config/identity.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRefusalPrefix = "jitalloc-oom-";
constexpr std::size_t kMostRefusalFiles = 32;

fs::path own_temporary_folder() {
  fs::path folder = fs::temp_directory_path() / fmt::format("jitalloc-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  check_call(lstat(folder.c_str(), &status) == 0, quote(folder.string()));
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    throw std::system_error(EPERM, std::generic_category(),
                            quote(folder.string()) + " is another user's");
  return folder;
}

// Other processes may be doing the same, so a file that has gone is no error.
void remove_oldest(const fs::path& folder, const fs::path& newest) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> files;
  std::error_code has_gone;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(kRefusalPrefix) && entry.path() != newest)
      files.emplace(entry.last_write_time(has_gone), entry.path());
  }
  for (std::size_t kept = 1; const auto& [time, path] : files) {
    if (++kept > kMostRefusalFiles) fs::remove(path, has_gone);
  }
}

}  // namespace

void save_whole(const fs::path& path, std::string_view text, mode_t mode) {
  const std::string what = "cannot write " + quote(path.string());
  // Past this limit, a write would end the process.
  if (rlimit most{}; getrlimit(RLIMIT_FSIZE, &most) == 0 && text.size() > most.rlim_cur)
    throw std::system_error(EFBIG, std::generic_category(), what);
  if (const fs::file_status old = fs::status(path); fs::exists(old) && !fs::is_regular_file(old))
    throw std::system_error(EINVAL, std::generic_category(), what + ", which is no ordinary file");
  std::string draft = path.string() + ".XXXXXX";
  const FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC), what);
  try {
    file.write(text);
    check_call(fchmod(file.number(), mode) == 0 && rename(draft.c_str(), path.c_str()) == 0, what);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

fs::path save_refusal(fs::path folder, bool is_first, std::string_view text) {
  if (folder.empty()) folder = own_temporary_folder();
  fs::create_directories(folder);
  const auto rank = process_rank();
  fs::path path = fs::absolute(folder) /
                  fmt::format("{}{}-{}{}{}.json", kRefusalPrefix, host_name(), getpid(),
                              rank ? fmt::format("-rank{}", *rank) : "", is_first ? "" : "-latest");
  save_whole(path, text);
  remove_oldest(path.parent_path(), path);
  return path;
}

}  // namespace jitalloc

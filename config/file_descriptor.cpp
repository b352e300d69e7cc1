#include "jitalloc/config/file_descriptor.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <system_error>

namespace jitalloc {
namespace {

std::optional<std::pair<dev_t, ino_t>> file_behind(int number) {
  struct stat status {};
  if (number < 0 || fstat(number, &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

void check_call(bool succeeded, std::string_view what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), std::string(what));
}

FileDescriptor::FileDescriptor(int opened, std::string_view what) : number_(opened) {
  const auto file = file_behind(opened);
  check_call(file.has_value(), what);
  file_ = *file;
}

bool FileDescriptor::is_intact() const noexcept { return file_behind(number_) == file_; }

void FileDescriptor::write(std::string_view bytes) const {
  if (!is_intact()) throw std::system_error(EBADF, std::generic_category(), "writing");
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    check_call(written >= 0 || errno == EINTR, "writing");
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void FileDescriptor::close() noexcept {
  if (is_intact()) ::close(number_);
  number_ = -1;
}

}  // namespace jitalloc

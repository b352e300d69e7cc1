// A descriptor that closes itself.
#pragma once

#include <sys/types.h>

#include <string_view>
#include <utility>

namespace jitalloc {

// A host program may close descriptors that are not its own, as daemons do, and the number then
// comes to name one of its files. So this remembers which file it was given.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  // Takes the result of the call that opened it. A failure is thrown, with `what` and errno.
  FileDescriptor(int opened, std::string_view what);
  FileDescriptor(FileDescriptor&& other) noexcept { *this = std::move(other); }
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    std::swap(file_, other.file_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  [[nodiscard]] int number() const noexcept { return number_; }
  [[nodiscard]] bool is_intact() const noexcept;
  // Throws std::system_error.
  void write(std::string_view bytes) const;
  // Safe in a child just after a fork.
  void close() noexcept;

 private:
  int number_ = -1;
  std::pair<dev_t, ino_t> file_;
};

// Throws std::system_error for errno, unless the call succeeded.
void check_call(bool succeeded, std::string_view what);

}  // namespace jitalloc

// A file in RMM's log format: Thread,Time,Action,Pointer,Size,Stream.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "jitalloc/config/file_descriptor.hpp"

namespace jitalloc {

enum class Action : std::uint8_t { allocate, free, refuse };

struct LoggedEvent {
  std::uint64_t address;
  std::uint64_t stream;
  std::uint64_t bytes;
  std::uint32_t millisecond;  // of the day, in UTC
  std::uint32_t thread : 24;
  Action action : 8;
};

class LogFile {
 public:
  // The name gains the process's rank, and a device other than 0. If another process is writing
  // there, it gains this one's id as well. Throws BadSetting.
  LogFile(const std::filesystem::path& path, int device);

  // Both throw std::system_error. Only whole lines are written.
  void add(const LoggedEvent& event);
  void flush();

  // Lets another take the name.
  void unlock() const noexcept;
  void close() noexcept { file_.close(); }

 private:
  static constexpr std::size_t kBufferBytes = 64 << 10;
  static constexpr std::size_t kLongestRow = 160;

  FileDescriptor file_;
  // Neighbouring rows mostly begin and end alike.
  struct Text {
    std::uint64_t key = ~std::uint64_t{0};
    std::array<char, 32> letters{};
    std::size_t length = 0;
  };
  Text start_;
  Text end_{.key = 0, .letters = {",0x0\n"}, .length = 5};
  std::array<char, kBufferBytes + kLongestRow> buffer_;
  std::size_t used_ = 0;
};

}  // namespace jitalloc

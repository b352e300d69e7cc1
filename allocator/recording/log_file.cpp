#include "jitalloc/allocator/recording/log_file.hpp"

#include <fcntl.h>
#include <fmt/compile.h>
#include <sys/file.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/identity.hpp"
#include "jitalloc/config/log.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/gpu/ordinals.hpp"

namespace jitalloc {
namespace {

namespace fs = std::filesystem;

fs::path with_label(const fs::path& path, const std::string& label) {
  return path.parent_path() / (path.stem().string() + "." + label + path.extension().string());
}

fs::path own_name(fs::path path, int device) {
  if (path.empty()) path = "jitalloc-trace.csv";
  if (to_lower(path.extension().string()) == ".gz")
    throw BadSetting(
        "record: a trace is written as plain text; name it .csv, and compress it afterwards");
  if (const auto rank = process_rank()) path = with_label(path, fmt::format("rank{}", *rank));
  if (device == 0) return path;
  return with_label(path, device == kHostMemory ? "host"
                          : is_pinned(device)   ? fmt::format("pinned{}", device_of_pinned(device))
                                                : fmt::format("dev{}", device));
}

FileDescriptor open_alone(const fs::path& path) {
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666),
                      "cannot write " + quote(path.string()));
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return open_alone(with_label(path, fmt::format("pid{}", getpid())));
  }
  check_call(ftruncate(file.number(), 0) == 0 || errno == EINVAL, "cannot empty the file");
  log(LogLevel::info, "recording to " + quote(path.string()));
  return file;
}

// Copies more than it keeps, since a fixed length is faster.
template <std::size_t Size>
char* put(char* to, const std::array<char, Size>& letters, std::size_t length) {
  std::memcpy(to, letters.data(), Size);
  return to + length;
}

}  // namespace

LogFile::LogFile(const fs::path& path, int device) try : file_(open_alone(own_name(path, device))) {
  file_.write("Thread,Time,Action,Pointer,Size,Stream\n");
} catch (const std::system_error& error) {
  throw BadSetting(fmt::format("record: {}", error.what()));
}

void LogFile::add(const LoggedEvent& event) {
  constexpr std::array<std::array<char, 24>, 3> kActions{
      {{"allocate,0x"}, {"free,0x"}, {"allocate failure,(nil)"}}};
  constexpr std::array<std::size_t, 3> kActionLengths{11, 7, 22};

  const std::uint32_t time = event.millisecond;
  if (const auto key = std::uint64_t{event.thread} << 32 | time; start_.key != key) {
    start_.key = key;
    start_.length =
        fmt::format_to(start_.letters.data(), "{},{:02}:{:02}:{:02}.{:03}000,", key >> 32,
                       time / 3'600'000, time / 60'000 % 60, time / 1000 % 60, time % 1000) -
        start_.letters.data();
  }
  if (end_.key != event.stream) {
    end_.key = event.stream;
    end_.length = fmt::format_to(end_.letters.data(), FMT_COMPILE(",0x{:x}\n"), event.stream) -
                  end_.letters.data();
  }
  const auto action = static_cast<std::size_t>(event.action);
  char* next = put(buffer_.data() + used_, start_.letters, start_.length);
  next = put(next, kActions.at(action), kActionLengths.at(action));
  if (event.action != Action::refuse) next = std::to_chars(next, next + 16, event.address, 16).ptr;
  *next++ = ',';
  next = std::to_chars(next, next + 20, event.bytes).ptr;
  used_ = put(next, end_.letters, end_.length) - buffer_.data();
  if (used_ >= kBufferBytes) flush();
}

void LogFile::unlock() const noexcept {
  if (file_.is_intact()) flock(file_.number(), LOCK_UN);
}

void LogFile::flush() {
  if (used_ != 0) file_.write({buffer_.data(), std::exchange(used_, 0)});
}

}  // namespace jitalloc

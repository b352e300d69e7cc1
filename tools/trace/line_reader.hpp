// The lines of a file or of standard input, plain or gzipped, with any system's line ends.
#pragma once

#include <memory>
#include <optional>
#include <string>

struct gzFile_s;

namespace jitalloc::trace {

class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 64 << 10;

  // "-" is standard input. This and `next` throw InvalidArgument.
  explicit LineReader(const std::string& path);

  // Valid until the next call.
  std::optional<std::string_view> next();

  [[nodiscard]] bool line_had_end() const { return line_had_end_; }

  // In place of lines. The first consumes nothing, and the second refuses a longer file.
  [[nodiscard]] std::string_view beginning() const { return buffer_; }
  std::string_view whole(std::size_t most_bytes);

  [[nodiscard]] std::size_t number() const { return number_; }
  // "FILE:LINE"
  [[nodiscard]] std::string position() const;
  // From 0 to 1. Empty for a pipe.
  [[nodiscard]] std::optional<double> share_read() const;

 private:
  bool refill();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::size_t file_bytes_ = 0;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  bool line_had_end_ = true;
  std::optional<bool> wide_;  // known after the first read
};

}  // namespace jitalloc::trace

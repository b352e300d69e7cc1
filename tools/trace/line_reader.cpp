#include "jitalloc/tools/trace/line_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc::trace {
namespace {

constexpr unsigned kChunk = 1 << 16;

bool drop_prefix(std::string& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.erase(0, prefix.size());
  return true;
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) {
    throw InvalidArgument(
        fmt::format("cannot read {}: {}", quote(name_), std::generic_category().message(errno)));
  }
  std::error_code is_a_pipe;
  const auto bytes = std::filesystem::file_size(path == "-" ? "/dev/stdin" : path, is_a_pipe);
  file_bytes_ = is_a_pipe ? 0 : bytes;
  try {
    refill();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", name_, error.what()));
  }
}

std::string_view LineReader::whole(std::size_t most_bytes) {
  while (std::max(file_bytes_, buffer_.size()) <= most_bytes) {
    if (!refill()) return buffer_;
  }
  throw InvalidArgument(
      fmt::format("such a file may have {}, and this has more", format_bytes(most_bytes)));
}

bool LineReader::refill() {
  std::string chunk(kChunk, '\0');
  const int bytes = gzread(file_.get(), chunk.data(), kChunk);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (bytes <= 0 && status != Z_OK) {
    throw InvalidArgument(status == Z_ERRNO ? std::generic_category().message(errno)
                                            : "the compressed data is cut short or damaged");
  }
  chunk.resize(static_cast<std::size_t>(bytes));
  if (!wide_) {
    drop_prefix(chunk, "\xEF\xBB\xBF");
    wide_ = drop_prefix(chunk, "\xFF\xFE") || drop_prefix(chunk, "\xFE\xFF");
  }
  // Every cell that is read is ASCII, which UTF-16 only pads with zeros.
  if (*wide_) std::erase(chunk, '\0');
  buffer_.erase(0, std::exchange(taken_, 0));
  buffer_ += chunk;
  return bytes != 0;
}

std::optional<std::string_view> LineReader::next() {
  for (bool more = true;; more = refill()) {
    if (taken_ < buffer_.size() && std::exchange(after_return_, false) && buffer_[taken_] == '\n')
      ++taken_;
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; }) -
        rest.begin());
    const bool has_end = length < rest.size();
    if (!more && rest.empty()) return std::nullopt;
    if (!has_end && more && length <= kLongestLine) continue;

    ++number_;
    if (length > kLongestLine) throw InvalidArgument("the line is longer than 64 KiB");
    line_had_end_ = has_end;
    after_return_ = has_end && rest[length] == '\r';
    taken_ += length + (has_end ? 1 : 0);
    return rest.substr(0, length);
  }
}

std::string LineReader::position() const {
  return number_ == 0 ? name_ : fmt::format("{}:{}", name_, number_);
}

std::optional<double> LineReader::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  return static_cast<double>(gzoffset(file_.get())) / static_cast<double>(file_bytes_);
}

}  // namespace jitalloc::trace

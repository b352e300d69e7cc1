// Allocation traces: RMM's logs, and PyTorch's memory snapshots.
#pragma once

#include "jitalloc/tools/trace/log_rows.hpp"

namespace jitalloc::trace {

// It streams a log, in memory that follows its live blocks and not its length.
class Reader {
 public:
  // "-" is standard input. Whatever is wrong is thrown as InvalidArgument, with its place.
  // The device matters only in a snapshot.
  explicit Reader(const std::string& path, std::optional<unsigned> device = {})
      : Reader(LineReader(path), device) {}
  Reader(LineReader lines, std::optional<unsigned> device);

  std::optional<Event> next();

  // "FILE:LINE", or for a snapshot "FILE: event N"
  [[nodiscard]] std::string position() const;
  // From 0 to 1. Empty for a pipe.
  [[nodiscard]] std::optional<double> share_read() const;
  [[nodiscard]] const std::vector<std::uint64_t>& stream_handles() const {
    return blocks_.stream_handles();
  }

 private:
  LineReader lines_;
  LogRows log_;
  std::optional<std::vector<Row>> snapshot_;
  std::size_t snapshot_events_ = 0;  // read so far
  LiveBlocks blocks_;
};

}  // namespace jitalloc::trace

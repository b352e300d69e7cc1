// The rows of RMM's log, Thread,Time,Action,Pointer,Size,Stream, as a logger or a spreadsheet saves
// them.
#pragma once

#include <optional>

#include "jitalloc/tools/trace/line_reader.hpp"
#include "jitalloc/tools/trace/live_blocks.hpp"

namespace jitalloc::trace {

class LogRows {
 public:
  // Throws InvalidArgument.
  std::optional<Row> next(LineReader& lines);

 private:
  struct Layout {
    char separator = ',';
    std::size_t action = 2;
    std::size_t pointer = 3;
    std::size_t size = 4;
    std::optional<std::size_t> stream = 5;
    std::size_t columns = 6;
  };

  void find_layout(std::string_view line);
  [[nodiscard]] bool is_cut_short(const LineReader& lines) const;
  [[nodiscard]] std::optional<Row> parse() const;
  std::string_view cell(std::size_t column, const char* name) const;

  std::optional<Layout> layout_;
  std::vector<std::string_view> cells_;
};

}  // namespace jitalloc::trace

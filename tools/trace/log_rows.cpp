#include "jitalloc/tools/trace/log_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/log.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/trace/cells.hpp"

namespace jitalloc::trace {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::size_t kMostLinesAboveHeader = 100;
constexpr const char* kNoHeader =
    "no header with the columns Action, Pointer and Size; a trace begins with "
    "Thread,Time,Action,Pointer,Size,Stream";

std::optional<std::size_t> column_of(const std::vector<std::string_view>& cells,
                                     std::string_view name) {
  const auto is_it = [&](std::string_view cell) { return is_word(cell, name); };
  const auto found = std::ranges::find_if(cells, is_it);
  if (found == cells.end()) return std::nullopt;
  if (std::any_of(found + 1, cells.end(), is_it)) {
    throw InvalidArgument(fmt::format("two columns are named {}", quote(*found)));
  }
  return found - cells.begin();
}

// A spreadsheet's error values, such as #N/A, #REF! and #####, begin the same way.
bool is_comment(std::string_view first_cell) {
  const bool is_error = first_cell == "#N/A" || first_cell.ends_with('!') ||
                        first_cell.ends_with("NAME?") || first_cell.ends_with("###");
  return first_cell.starts_with('#') && !is_error;
}

}  // namespace

std::optional<Row> LogRows::next(LineReader& lines) {
  while (const auto line = lines.next()) {
    if (!layout_) find_layout(*line);
    if (!layout_ && lines.number() > kMostLinesAboveHeader) throw InvalidArgument(kNoHeader);
    if (!layout_) continue;
    split(*line, layout_->separator, cells_);
    if (std::ranges::all_of(cells_, &std::string_view::empty) || is_comment(cells_.front()))
      continue;
    if (is_cut_short(lines)) {
      log(LogLevel::warning,
          printable(lines.position()) + ": the file is cut short, so its last row is left out");
    } else if (const auto row = parse()) {
      return row;
    }
  }
  if (!layout_) throw InvalidArgument(lines.number() == 0 ? "the trace is empty" : kNoHeader);
  return std::nullopt;
}

// As when its writer was killed in the middle of a write.
bool LogRows::is_cut_short(const LineReader& lines) const {
  const std::size_t needed =
      std::max({layout_->action, layout_->pointer, layout_->size, layout_->stream.value_or(0)});
  return !lines.line_had_end() &&
         (cells_.size() <= needed || cells_[needed].empty() || cells_[needed] == "0x");
}

void LogRows::find_layout(std::string_view line) {
  for (const char separator : kSeparators) {
    split(line, separator, cells_);
    const auto action = column_of(cells_, "action");
    const auto pointer = column_of(cells_, "pointer");
    const auto size = column_of(cells_, "size");
    if (action && pointer && size) {
      layout_ = {separator, *action, *pointer, *size, column_of(cells_, "stream"), cells_.size()};
      return;
    }
    if (column_of(cells_, "allocate") || column_of(cells_, "free")) {
      // Without a header, only RMM's own order of columns can be relied on.
      const Layout standard{separator};
      if (cells_.size() != standard.columns || column_of(cells_, "allocate") != standard.action)
        throw InvalidArgument(kNoHeader);
      layout_ = standard;
      return;
    }
  }
}

std::string_view LogRows::cell(std::size_t column, const char* name) const {
  if (column >= cells_.size() || cells_[column].empty())
    throw InvalidArgument(fmt::format("the row has no {}", name));
  return cells_[column];
}

std::optional<Row> LogRows::parse() const {
  const std::string_view action = cell(layout_->action, "Action");
  // Logs that were joined repeat their header, and a failed allocation holds nothing.
  if (is_word(action, "action") || is_word(action, "allocate failure")) return std::nullopt;
  // A size such as 1,024 without its quotes would otherwise read as 1.
  const auto surplus = cells_.begin() + std::ptrdiff_t(std::min(layout_->columns, cells_.size()));
  if (!std::all_of(surplus, cells_.end(), std::mem_fn(&std::string_view::empty))) {
    throw InvalidArgument(
        fmt::format("the row has more cells than the {} columns", layout_->columns));
  }

  Row row{.allocates = is_word(action, "allocate")};
  if (!row.allocates && !is_word(action, "free")) {
    throw InvalidArgument(
        fmt::format("the Action {} is not allocate, free or allocate failure", quote(action)));
  }
  row.pointer = parse_handle(cell(layout_->pointer, "Pointer"), "Pointer");
  row.bytes = parse_bytes(cell(layout_->size, "Size"));
  if (layout_->stream) row.stream = parse_handle(cell(*layout_->stream, "Stream"), "Stream");
  return row;
}

}  // namespace jitalloc::trace

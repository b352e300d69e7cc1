#include "jitalloc/tools/trace/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "jitalloc/config/error.hpp"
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

std::optional<Event> Reader::next() try {
  while (const auto line = lines_.next()) {
    if (!layout_) find_layout(*line);
    if (!layout_) continue;
    if (const auto event = parse(*line)) return event;
  }
  if (!layout_) throw InvalidArgument(lines_.number() == 0 ? "the trace is empty" : kNoHeader);
  return std::nullopt;
} catch (const InvalidArgument& error) {
  throw InvalidArgument(fmt::format("{}: {}", lines_.position(), error.what()));
}

void Reader::find_layout(std::string_view line) {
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
  if (lines_.number() > kMostLinesAboveHeader) throw InvalidArgument(kNoHeader);
}

std::string_view Reader::cell(std::size_t column, const char* name) const {
  if (column >= cells_.size() || cells_[column].empty())
    throw InvalidArgument(fmt::format("the row has no {}", name));
  return cells_[column];
}

std::optional<Event> Reader::parse(std::string_view line) {
  split(line, layout_->separator, cells_);
  if (std::ranges::all_of(cells_, &std::string_view::empty) || is_comment(cells_.front()))
    return std::nullopt;
  const std::string_view action = cell(layout_->action, "Action");
  // Logs that were joined repeat their header, and a failed allocation holds nothing.
  if (is_word(action, "action") || is_word(action, "allocate failure")) return std::nullopt;
  // A size such as 1,024 without its quotes would otherwise read as 1.
  const auto surplus = cells_.begin() + std::ptrdiff_t(std::min(layout_->columns, cells_.size()));
  if (!std::all_of(surplus, cells_.end(), std::mem_fn(&std::string_view::empty))) {
    throw InvalidArgument(
        fmt::format("the row has more cells than the {} columns", layout_->columns));
  }

  Event event{.allocates = is_word(action, "allocate")};
  if (!event.allocates && !is_word(action, "free")) {
    throw InvalidArgument(
        fmt::format("the Action {} is not allocate, free or allocate failure", quote(action)));
  }
  const std::uint64_t pointer = parse_handle(cell(layout_->pointer, "Pointer"), "Pointer");
  event.bytes = parse_bytes(cell(layout_->size, "Size"));
  if (layout_->stream)
    event.stream = number_stream(parse_handle(cell(*layout_->stream, "Stream"), "Stream"));
  return event.allocates ? allocate(pointer, event) : free(pointer, event);
}

std::uint16_t Reader::number_stream(std::uint64_t handle) {
  const auto known = streams_.find(handle);
  if (known != streams_.end()) return known->second;
  if (streams_.size() > std::numeric_limits<std::uint16_t>::max()) {
    throw InvalidArgument(fmt::format("a trace may name {} streams", streams_.size()));
  }
  return streams_.emplace(handle, streams_.size()).first->second;
}

Event Reader::allocate(std::uint64_t pointer, Event event) {
  if (const auto earlier = live_.find(pointer); earlier != live_.end() && pointer != 0) {
    throw InvalidArgument(fmt::format("{:#x} is allocated again, but is live since line {}",
                                      pointer, earlier->second.line));
  }
  if (pointer == 0 && event.bytes != 0)
    throw InvalidArgument("only an empty block can have a null Pointer");
  if (spare_slots_.empty()) spare_slots_.push_back(static_cast<std::uint32_t>(live_.size()));
  event.slot = spare_slots_.back();
  spare_slots_.pop_back();
  live_.emplace(pointer, Born{event, lines_.number()});
  return event;
}

Event Reader::free(std::uint64_t pointer, Event event) {
  const auto block = live_.find(pointer);
  if (block == live_.end())
    throw InvalidArgument(fmt::format("{:#x} is freed, but is not live", pointer));
  const auto [born, line] = block->second;
  if (event.bytes != born.bytes && event.bytes != 0) {
    throw InvalidArgument(fmt::format("{:#x} is freed as {} bytes, but line {} allocated {}",
                                      pointer, event.bytes, line, born.bytes));
  }
  live_.erase(block);
  spare_slots_.push_back(born.slot);
  return {born.bytes, born.slot, event.stream, false};
}

}  // namespace jitalloc::trace

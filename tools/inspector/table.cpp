#include "jitalloc/tools/inspector/table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "jitalloc/config/text.hpp"

namespace jitalloc::inspector {
namespace {

constexpr const char* kBold = "1";
constexpr const char* kFaint = "2";
constexpr const char* kRed = "31";

bool wants_colour() {
  const auto value_of = [](const char* name) -> std::string_view {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return isatty(STDOUT_FILENO) != 0 && value_of("NO_COLOR").empty() && value_of("TERM") != "dumb";
}

// A longer cell pushes the rest of its row along, and leaves the other rows alone.
constexpr std::size_t kWidestColumn = 48;

}  // namespace

Page::Page() : has_colour_(wants_colour()) {}

void Page::add(std::string_view escaped, const char* colour) {
  text_ += colour != nullptr && has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m\n", colour, escaped)
                                            : fmt::format("{}\n", escaped);
}

void Page::heading(std::string_view text) {
  if (!text_.empty()) text_ += '\n';
  add(printable(text), kBold);
}

void Page::alert(std::string_view text) { add(printable(text), kRed); }
void Page::line(std::string_view text) { add(printable(text), nullptr); }

void Page::table(const Table& table) {
  if (table.rows.empty()) return;
  std::vector<std::vector<std::string>> rows(1);
  for (const Table::Column& column : table.columns) rows[0].push_back(column.heading);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths(table.columns.size());
  for (auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], std::min(row[i].size(), kWidestColumn));
    }
  }
  if (!text_.empty()) text_ += '\n';
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += table.columns[i].align == Table::Align::left
                  ? fmt::format("  {:<{}}", row[i], widths[i])
                  : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    add(line.erase(line.find_last_not_of(' ') + 1), &row == &rows.front() ? kFaint : nullptr);
  }
  if (table.rows_left_out != 0) add(fmt::format("  and {} more", table.rows_left_out), kFaint);
}

}  // namespace jitalloc::inspector

#include "jitalloc/tools/trace/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <regex>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc::trace {
namespace {

std::optional<std::uint64_t> parse_whole(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

// A whole number as a spreadsheet may show it: 1,048,576 or 1048576.00.
std::optional<std::uint64_t> parse_formatted(std::string_view cell) {
  constexpr std::size_t kLongest = 48;
  static const std::regex kForm(
      R"((\d+|[1-9]\d{0,2}([,.' ]|\xC2\xA0|\xE2\x80\xAF)\d{3}(\2\d{3})*)([.,]00?)?)");
  std::cmatch match;
  if (cell.size() > kLongest ||
      !std::regex_match(cell.data(), cell.data() + cell.size(), match, kForm))
    return std::nullopt;
  std::string digits = match[1];
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  return parse_whole(digits, 10);
}

[[noreturn]] void refuse(const char* column, std::string_view cell, const char* expected) {
  const bool was_rounded = to_lower(cell).find("e+") != std::string::npos;
  throw InvalidArgument(fmt::format(
      "the {} {} is not {}{}", column, quote(cell), expected,
      was_rounded ? "; a spreadsheet has rounded it, so format the column as a plain number" : ""));
}

}  // namespace

void split(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t start = 0; start <= line.size();) {
    std::size_t end = start;
    for (bool quoted = false; end < line.size() && (quoted || line[end] != separator); ++end) {
      if (line[end] == '"') quoted = !quoted;
    }
    std::string_view cell = trim(line.substr(start, end - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    start = end + 1;
  }
}

bool is_word(std::string_view cell, std::string_view word) {
  return cell == word || (cell.size() == word.size() && to_lower(cell) == word);
}

std::uint64_t parse_handle(std::string_view cell, const char* column) {
  if (is_word(cell, "(nil)")) return 0;
  const auto handle = parse_whole(is_word(cell.substr(0, 2), "0x") ? cell.substr(2) : cell, 16);
  if (handle) return *handle;
  if (parse_formatted(cell) == 0) return 0;
  refuse(column, cell, "a hexadecimal number");
}

std::size_t parse_bytes(std::string_view cell) {
  auto bytes = parse_whole(cell, 10);
  if (!bytes) bytes = parse_formatted(cell);
  if (!bytes || *bytes > kLargestSize) refuse("Size", cell, "a whole number of bytes up to 16 TiB");
  return *bytes;
}

}  // namespace jitalloc::trace

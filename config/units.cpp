#include "jitalloc/config/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

// KB to TB are decimal. A bare letter is binary, as it is for Docker and the JVM.
constexpr auto kSizeUnits = std::to_array<Unit>({
    {"", 1},      {"b", 1},     {"bytes", 1}, {"%", 1},    {"k", KiB},  {"m", MiB},   {"g", GiB},
    {"t", TiB},   {"ki", KiB},  {"mi", MiB},  {"gi", GiB}, {"ti", TiB}, {"kib", KiB}, {"mib", MiB},
    {"gib", GiB}, {"tib", TiB}, {"kb", 1e3},  {"mb", 1e6}, {"gb", 1e9}, {"tb", 1e12},
});
constexpr auto kTimeUnits = std::to_array<Unit>(
    {{"ms", 1}, {"s", 1e3}, {"sec", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}});

struct Grammar {
  std::span<const Unit> units;
  std::string_view forms;

  [[noreturn]] void refuse(std::string_view text, std::string_view cause) const {
    throw InvalidArgument(fmt::format("{} {}; write {}", quote(text), cause, forms));
  }
};

constexpr Grammar kSize{kSizeUnits, "a size such as 512MiB, 1.5 GB, 8g or 80%"};
constexpr Grammar kDuration{kTimeUnits, "a duration such as 200ms, 10s or 5min"};

struct Quantity {
  double number;
  Unit unit;
};

Quantity read_quantity(std::string_view text, const Grammar& grammar) {
  const std::string_view word = trim(text);
  if (word.empty()) grammar.refuse(text, "has no value");
  const auto at = [&](const char* place) {
    return fmt::format("at position {}", place - text.data() + 1);
  };
  if (word.front() == '-') grammar.refuse(text, "is negative " + at(word.data()));

  double number = 0;
  const auto [rest, failure] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (failure != std::errc{} || !std::isfinite(number)) {
    grammar.refuse(text, "has no number " + at(word.data()));
  }
  const std::string_view suffix = trim(word.substr(static_cast<std::size_t>(rest - word.data())));
  if (suffix.starts_with(',')) grammar.refuse(text, "has a comma " + at(suffix.data()));
  const auto unit = std::ranges::find(grammar.units, to_lower(suffix), &Unit::name);
  if (unit == grammar.units.end()) grammar.refuse(text, "has no known unit " + at(suffix.data()));
  return {number, *unit};
}

}  // namespace

std::size_t Size::of(std::size_t whole) const {
  return percent_ ? static_cast<std::size_t>(static_cast<double>(whole) * *percent_ / 100) : bytes_;
}

std::string Size::to_string() const {
  if (percent_) return fmt::format("{}%", *percent_);
  const std::string rounded = format_bytes(bytes_);
  return bytes_ <= kLargestSize && parse_size(rounded) == *this ? rounded
                                                                : fmt::format("{} B", bytes_);
}

Size parse_size(std::string_view text) {
  const auto [number, unit] = read_quantity(text, kSize);
  if (unit.name == "%") {
    if (number > 100) kSize.refuse(text, "is more than 100%");
    return Size::percent(number);
  }
  // "0.8" is more likely a share than a fraction of a byte.
  if (unit.factor == 1 && number != std::floor(number)) kSize.refuse(text, "needs a unit");
  const double bytes = std::round(number * unit.factor);
  if (bytes > kLargestSize) kSize.refuse(text, "is more than " + format_bytes(kLargestSize));
  return static_cast<std::size_t>(bytes);
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(1);
  const auto [number, unit] = read_quantity(text, kDuration);
  const std::chrono::duration<double, std::milli> duration(number * unit.factor);
  if (duration > kLongest) kDuration.refuse(text, "is more than a year");
  return std::chrono::round<std::chrono::milliseconds>(duration);
}

std::string format_bytes(std::size_t bytes) {
  constexpr std::array kNames{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t step = 0;
  auto value = static_cast<double>(bytes);
  for (; value >= KiB; value /= KiB) ++step;
  return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 2, kNames.at(step));
}

std::string format_duration(std::chrono::milliseconds duration) {
  const auto count = duration.count();
  return count % 1000 == 0 ? fmt::format("{} s", count / 1000) : fmt::format("{} ms", count);
}

}  // namespace jitalloc

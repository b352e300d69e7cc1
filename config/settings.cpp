#include "jitalloc/config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

// The words for an enumeration's values, in their order.
constexpr auto words(Backend /*kind*/) {
  return std::to_array<std::string_view>({"auto", "cuda", "host"});
}
constexpr auto words(Switch /*kind*/) { return std::to_array<std::string_view>({"off", "on"}); }
constexpr auto words(LogLevel /*kind*/) {
  return std::to_array<std::string_view>({"debug", "info", "warning", "error", "off"});
}

template <class Choice>
concept Enumeration = std::is_enum_v<Choice>;

void read(Size& value, std::string_view text) { value = parse_size(text); }
void read(std::chrono::milliseconds& value, std::string_view text) { value = parse_duration(text); }

template <Enumeration Choice>
void read(Choice& value, std::string_view text) {
  const auto accepted = words(value);
  const auto word = std::ranges::find(accepted, to_lower(trim(text)));
  if (word == accepted.end()) {
    throw InvalidArgument(
        fmt::format("{} is not one of {}", quote(text), fmt::join(accepted, ", ")));
  }
  value = static_cast<Choice>(word - accepted.begin());
}

void read_name(std::optional<std::string>& name, std::string_view text) {
  if (to_lower(trim(text)) == "off") return name.reset();
  check_budget_name(trim(text));
  name = trim(text);
}

void read(std::optional<std::string>& path, std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word == "off") return path.reset();
  if (word.empty() || word == "on" || word == "1" || word == "0" || word == "true" ||
      word == "false" || text.find('\0') != std::string_view::npos) {
    throw InvalidArgument(fmt::format("{} is not a path, or off", quote(text)));
  }
  path = word == "auto" ? "" : trim(text);
}

template <class Value>
void read(std::optional<Value>& value, std::string_view text) try {
  value.reset();
  if (to_lower(trim(text)) != "off") read(value.emplace(0), text);
} catch (const InvalidArgument& error) {
  throw InvalidArgument(fmt::format("{}, or off", error.what()));
}

std::string show(const std::string& path) { return path.empty() ? "auto" : path; }
std::string show(const Size& value) { return value.to_string(); }
std::string show(std::chrono::milliseconds value) { return format_duration(value); }

template <Enumeration Choice>
std::string show(Choice value) {
  return std::string(words(value).at(static_cast<std::size_t>(value)));
}

template <class Value>
std::string show(const std::optional<Value>& value) {
  return value ? show(*value) : "off";
}

template <auto Member>
SettingField field(std::string_view key) {
  return {key, [](Settings& settings, std::string_view text) { read(settings.*Member, text); },
          [](const Settings& settings) { return show(settings.*Member); }};
}

}  // namespace

// It becomes part of a file's name.
void check_budget_name(std::string_view name) {
  const std::string lower = to_lower(name);
  if (name.empty() || name.size() > 64 ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos)
    throw InvalidArgument(fmt::format(
        "{} is not a budget's name, of 1 to 64 letters, digits, dots, dashes and underscores",
        quote(name)));
}

std::vector<SettingField> setting_fields() {
  return {
      field<&Settings::backend>("backend"),
      field<&Settings::limit>("limit"),
      field<&Settings::process_limit>("process_limit"),
      field<&Settings::pinned_limit>("pinned_limit"),
      field<&Settings::room>("room"),
      field<&Settings::idle_after>("idle_after"),
      field<&Settings::idle_floor>("idle_floor"),
      {"budget",
       [](Settings& settings, std::string_view text) { read_name(settings.budget, text); },
       [](const Settings& settings) { return settings.budget.value_or("off"); }},
      field<&Settings::budget_limit>("budget_limit"),
      field<&Settings::guarantee>("guarantee"),
      field<&Settings::handover_timeout>("handover_timeout"),
      field<&Settings::record>("record"),
      field<&Settings::dump_folder>("dump_folder"),
      field<&Settings::inspection>("inspection"),
      field<&Settings::log_level>("log_level"),
  };
}

}  // namespace jitalloc

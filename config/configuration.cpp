#include "jitalloc/config/configuration.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <system_error>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

constexpr std::string_view kPrefix = "jitalloc_";
constexpr std::string_view kFileKey = "config";
constexpr std::string_view kCMakeHint = "root";      // find_package reads jitalloc_ROOT
constexpr std::string_view kPythonKey = "adapters";  // the Python package reads it
constexpr std::size_t kLargestFile = 64 * KiB;
// The TOML library recurses once for each part of a dotted key, and no setting has any.
constexpr std::ptrdiff_t kMostDotsInALine = 256;

std::string to_key(std::string_view name) {
  std::string key = to_lower(name);
  std::ranges::replace(key, '-', '_');
  return key;
}

std::string key_of_variable(std::string_view name) { return to_key(name.substr(kPrefix.size())); }

std::optional<SettingField> find_field(std::string_view key) {
  const auto fields = setting_fields();
  const auto found = std::ranges::find(fields, key, &SettingField::key);
  return found == fields.end() ? std::nullopt : std::optional(*found);
}

std::vector<std::string_view> known_keys() {
  std::vector<std::string_view> keys;
  for (const SettingField& field : setting_fields()) keys.push_back(field.key);
  return keys;
}

// The key that a misspelling, an abbreviation or a longer name most likely stands for.
std::optional<std::string_view> likely_key(std::string_view typed,
                                           std::vector<std::string_view> keys) {
  std::ranges::stable_sort(keys, {}, [&](auto key) { return edit_distance(typed, key); });
  const auto alike = std::ranges::find_if(keys, [&](std::string_view key) {
    return edit_distance(typed, key) <= (key.size() + 1) / 3 ||
           typed.find(key) != std::string_view::npos ||
           (typed.size() >= 3 && key.find(typed) != std::string_view::npos);
  });
  return alike == keys.end() ? std::nullopt : std::optional(*alike);
}

std::string unknown_setting(std::string_view name, std::optional<std::string_view> likely) {
  return fmt::format("{} is not a setting{} The settings are {}", quote(name),
                     likely ? fmt::format("; did you mean {}?", *likely) : ".",
                     fmt::join(known_keys(), ", "));
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw BadSetting(fmt::format("JITALLOC_CONFIG: cannot read {}: {}", quote(path),
                                 std::generic_category().message(errno)));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

void check_text(std::string_view text, const std::string& path) {
  if (text.size() > kLargestFile) {
    throw BadSetting(
        fmt::format("{}: a settings file may hold {}", path, format_bytes(kLargestFile)));
  }
  if (text.find('\0') != std::string_view::npos) {
    throw BadSetting(path + ": the file is UTF-16 or not text; TOML must be saved as UTF-8");
  }
  std::ptrdiff_t dots = 0;
  for (const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > kMostDotsInALine) throw BadSetting(path + ": a key is nested too deeply");
  }
}

toml::table parse_toml(std::string_view text, const std::string& path) try {
  check_text(text, path);
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  const toml::source_position where = error.source().begin;
  throw BadSetting(fmt::format(R"({}:{}:{}: {}; write one setting a line, such as limit = "8GiB")",
                               path, where.line, where.column, quote(error.description())));
}

std::optional<std::string> to_text(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::to_string(real->get());
  return std::nullopt;
}

}  // namespace

Environment process_environment() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view line = *entry;
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && to_lower(line.substr(0, kPrefix.size())) == kPrefix) {
      environment.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
  }
  return environment;
}

Configuration Configuration::load(const Environment& environment) {
  Configuration configuration;
  std::set<std::string> seen;
  for (const auto& [name, value] : environment) {
    if (!seen.insert(key_of_variable(name)).second) {
      throw BadSetting(quote(name) + " is set twice, in different letter cases");
    }
    if (key_of_variable(name) == kFileKey) configuration.read_toml(read_file(value), value);
  }
  for (const auto& [name, value] : environment) configuration.read_variable(name, value);
  return configuration;
}

void Configuration::read_toml(std::string_view text, const std::string& path) {
  std::set<std::string_view> seen;
  for (const auto& [name, value] : parse_toml(text, path)) {
    const std::string origin = fmt::format("{}:{}", path, name.source().begin.line);
    const std::string key = to_key(name.str());
    const auto field = find_field(key);
    if (!field) {
      throw BadSetting(origin + ": " + unknown_setting(name.str(), likely_key(key, known_keys())) +
                       (value.is_table() ? "; they stand under no [section]" : ""));
    }
    if (!seen.insert(field->key).second) {
      throw BadSetting(
          fmt::format("{}: {} is set twice, here and at {}", origin, key, this->origin(key)));
    }
    const auto word = to_text(value);
    if (!word) throw BadSetting(fmt::format("{}: {} takes one string or number", origin, key));
    set(*field, *word, origin);
  }
}

void Configuration::read_variable(const std::string& name, const std::string& value) {
  const std::string key = key_of_variable(name);
  if (key == kFileKey || key == kCMakeHint || key == kPythonKey) return;
  if (const auto field = find_field(key)) return set(*field, value, name);

  // Users' scripts own names such as JITALLOC_HOME; those must not stop a job.
  auto keys = known_keys();
  keys.push_back(kFileKey);
  const auto likely = likely_key(key, keys);
  if (likely) throw BadSetting(unknown_setting(name, likely));
  log(LogLevel::warning, "ignored: " + unknown_setting(name, likely));
}

void Configuration::set(const SettingField& field, std::string_view text,
                        const std::string& origin) {
  try {
    field.parse(settings_, text);
  } catch (const InvalidArgument& error) {
    throw BadSetting(fmt::format("{}: {}: {}", origin, field.key, error.what()));
  }
  origins_[field.key] = origin;
}

std::string Configuration::origin(std::string_view key) const {
  const auto found = origins_.find(key);
  return found == origins_.end() ? "default" : found->second;
}

}  // namespace jitalloc

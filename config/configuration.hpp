// Gathers settings from their defaults, then a TOML file, then the environment.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "jitalloc/config/settings.hpp"

namespace jitalloc {

using Environment = std::map<std::string, std::string>;

// This process's variables that start with JITALLOC_, in any letter case.
Environment process_environment();

// Settings, and where each came from. Whatever is wrong with one is thrown as BadSetting.
class Configuration {
 public:
  static Configuration load(const Environment& environment);

  void read_toml(std::string_view text, const std::string& path);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  // "default", "FILE:LINE" or a variable's name.
  [[nodiscard]] std::string origin(std::string_view key) const;

 private:
  void read_variable(const std::string& name, const std::string& value);
  void set(const SettingField& field, std::string_view text, const std::string& origin);

  Settings settings_;
  std::map<std::string_view, std::string> origins_;
};

}  // namespace jitalloc

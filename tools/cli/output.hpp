// Where a command's results go.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace jitalloc::cli {

// As ASCII, so that no name in it can speak to the terminal.
void print_json(const nlohmann::ordered_json& json);

template <class Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

enum class Readers { owner, usual };

// "-" is standard output. A file appears whole or not at all.
void write_output(const std::string& path, std::string_view text, Readers readers = Readers::usual);

}  // namespace jitalloc::cli

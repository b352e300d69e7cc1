#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "jitalloc/allocator/inspection/dump_schema.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
constexpr bool kIsVector = requires(Value value) {
  value.emplace_back();
};
template <class Value>
constexpr bool kIsOptional = requires(Value value) {
  value.has_value();
};

struct FieldWriter {
  template <class Value>
  FieldWriter& operator()(std::string_view name, const Value& value) {
    record.is_array() ? record.push_back(write(value)) : void(record[name] = write(value));
    return *this;
  }

  template <class Value>
  static Json write(const Value& value) {
    if constexpr (kIsOptional<Value>) {
      return value ? write(*value) : Json();
    } else if constexpr (kIsVector<Value>) {
      Json list = Json::array();
      for (const auto& element : value) list.push_back(write(element));
      return list;
    } else if constexpr (std::is_enum_v<Value>) {
      return schema::words(value).at(static_cast<std::size_t>(value));
    } else if constexpr (std::is_aggregate_v<Value>) {
      FieldWriter writer{schema::Row<Value> ? Json::array() : Json::object()};
      schema::fields(writer, const_cast<Value&>(value));
      return std::move(writer.record);
    } else {
      return value;
    }
  }

  Json record;
};

// The path to the field grows as this is thrown outward.
struct Mismatch {
  std::string path;
  const char* complaint;
};

void insist_on(bool holds, const char* complaint) {
  if (!holds) throw Mismatch{"", complaint};
}

struct FieldReader {
  template <class Value>
  FieldReader& operator()(std::string_view name, Value& value) try {
    insist_on(record.is_array() ? column < record.size() : record.contains(name), "is missing");
    read(record.is_array() ? record[column++] : record[name], value);
    return *this;
  } catch (Mismatch& mismatch) {
    mismatch.path.insert(0, fmt::format(".{}", name));
    throw;
  }

  template <class Value>
  static void read(const nlohmann::json& json, Value& value) {
    if constexpr (kIsOptional<Value>) {
      if (!json.is_null()) read(json, value.emplace());
    } else if constexpr (kIsVector<Value>) {
      insist_on(json.is_array(), "is not a list");
      for (const auto& element : json) read(element, value.emplace_back());
    } else if constexpr (std::is_aggregate_v<Value>) {
      insist_on(schema::Row<Value> ? json.is_array() : json.is_object(), "has the wrong type");
      FieldReader reader{json};
      schema::fields(reader, value);
    } else {
      read_plain(json, value);
    }
  }

  template <class Value>
  static void read_plain(const nlohmann::json& json, Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      const auto words = schema::words(value);
      const auto word = std::ranges::find_if(words, [&](const char* one) { return json == one; });
      insist_on(word != words.end(), "is not a known word");
      value = static_cast<Value>(word - words.begin());
    } else {
      insist_on(std::same_as<Value, std::string> ? json.is_string()
                : std::same_as<Value, bool>      ? json.is_boolean()
                : std::same_as<Value, double>    ? json.is_number()
                : std::is_unsigned_v<Value>      ? json.is_number_unsigned()
                                                 : json.is_number_integer(),
                "has the wrong type");
      json.get_to(value);
    }
  }

  const nlohmann::json& record;
  std::size_t column = 0;
};

// The parser would give each level a node, however many there were.
void check_depth(std::string_view text) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += int{text[i] == '[' || text[i] == '{'} - int{text[i] == ']' || text[i] == '}'};
    }
    if (depth > kDeepest)
      throw InvalidArgument("it is not a jitalloc dump: it is nested too deeply");
  }
}

nlohmann::json parse_json(std::string_view text) try {
  if (text.size() > Dump::kLargestText)
    throw InvalidArgument("a dump may have " + format_bytes(Dump::kLargestText) +
                          ", and this has more");
  if (trim(text).empty()) throw InvalidArgument("it is empty");
  check_depth(text);
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::parse_error& error) {
  if (error.byte > text.size()) throw InvalidArgument("it is cut short: its JSON does not end");
  throw InvalidArgument(fmt::format(
      "it is not a jitalloc dump, or is damaged: its JSON fails at byte {}", error.byte));
} catch (const nlohmann::json::out_of_range&) {
  throw InvalidArgument("it is damaged: a number in it is too large");
}

}  // namespace

std::string to_json(const Dump& dump) {
  FieldWriter writer{{{"format", "jitalloc dump"}, {"format_version", Dump::kFormatVersion}}};
  schema::fields(writer, const_cast<Dump&>(dump));
  return writer.record.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

Dump parse_dump(std::string_view text) try {
  const nlohmann::json json = parse_json(text);
  if (!json.contains("format") || json["format"] != "jitalloc dump")
    throw InvalidArgument("it is JSON, but not a jitalloc dump");
  FieldReader reader{json};
  std::uint64_t version = 0;
  reader("format_version", version);
  if (version > Dump::kFormatVersion) {
    throw InvalidArgument(fmt::format(
        "its format version is {}, and this jitalloc reads up to {}; use a newer jitalloc", version,
        Dump::kFormatVersion));
  }
  Dump dump;
  schema::fields(reader, dump);
  return dump;
} catch (const Mismatch& mismatch) {
  throw InvalidArgument(
      fmt::format("it is damaged: {} {}", mismatch.path.substr(1), mismatch.complaint));
}

}  // namespace jitalloc

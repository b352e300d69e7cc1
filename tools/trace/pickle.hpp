// Reads a Python pickle as plain data. It cannot run code: any step that would name a class or
// call a function is refused.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace jitalloc::trace {

class Pickle {
 public:
  static constexpr std::size_t kLargest = std::size_t{1} << 30;
  static constexpr char kFirstByte = '\x80';

  // Tuples count as lists. Floats, None and negative or huge numbers are all `other`.
  enum class Kind : std::uint8_t { other, number, text, list, dict };
  struct Value {
    Kind kind : 3;
    std::uint64_t payload : 61;
  };

  // The bytes must outlive it. This and the rest throw InvalidArgument.
  explicit Pickle(std::string_view bytes);

  [[nodiscard]] Value root() const { return stack_.back(); }
  // `what` words the error for a value of another kind.
  [[nodiscard]] std::span<const Value> list(Value value, std::string_view what) const;
  [[nodiscard]] std::optional<Value> find(Value dict, std::string_view key) const;
  [[nodiscard]] std::span<const Value> list_at(Value dict, std::string_view key) const;
  [[nodiscard]] std::uint64_t number_at(Value dict, std::string_view key) const;
  [[nodiscard]] std::string_view text_at(Value dict, std::string_view key) const;

 private:
  [[nodiscard]] Value at(Value dict, std::string_view key, Kind kind) const;

  void step(unsigned char code);
  std::string_view take(std::uint64_t bytes);
  std::uint64_t take_number(std::size_t bytes);
  void push(Value value);
  void push_signed(std::size_t bytes);
  void push_text(std::uint64_t bytes);
  void push_container(Kind kind, std::size_t items);
  void move_into_container(std::size_t items);
  void remember(std::uint64_t index);
  std::size_t items_since_mark();

  std::string_view rest_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Value> memo_;
  // Values refer to these by number, so no nesting or cycle needs recursion.
  std::deque<std::string_view> texts_;
  std::deque<std::vector<Value>> containers_;  // a dict's keys and values alternate
};

}  // namespace jitalloc::trace

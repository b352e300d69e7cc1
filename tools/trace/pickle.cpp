#include "jitalloc/tools/trace/pickle.hpp"

#include <fmt/core.h>

#include "jitalloc/config/error.hpp"

namespace jitalloc::trace {
namespace {

// A snapshot of a million events has some three million containers, and a shallow stack.
constexpr std::size_t kMostContainers = 30'000'000;
constexpr std::size_t kDeepestStack = 1'000'000;

void sound(bool holds) {
  if (!holds) throw InvalidArgument("the pickle is damaged");
}

void within_bounds(bool holds) {
  if (!holds) throw InvalidArgument("the pickle has more parts than any snapshot that can be read");
}

}  // namespace

Pickle::Pickle(std::string_view bytes) : rest_(bytes) {
  for (char code; (code = take(1).front()) != '.';) step(static_cast<unsigned char>(code));
  sound(stack_.size() == 1);
}

// The codes are those of Python's pickletools, for protocols 2 to 5.
void Pickle::step(unsigned char code) {
  // clang-format off
  switch (code) {
    case 0x80: take(1); return;  // the protocol
    case 0x95: take(8); return;  // a frame's length
    case 'N': case 0x88: case 0x89: return push({});
    case 'G': take(8); return push({});
    case 'K': return push(Value{Kind::number, take_number(1)});
    case 'M': return push(Value{Kind::number, take_number(2)});
    case 'J': return push_signed(4);
    case 0x8a: return push_signed(take_number(1));
    case 0x8c: case 'C': return push_text(take_number(1));
    case 'X': case 'B': return push_text(take_number(4));
    case 0x8d: case 0x8e: return push_text(take_number(8));
    case '}': return push_container(Kind::dict, 0);
    case ']': case ')': case 0x8f: return push_container(Kind::list, 0);
    case 0x85: case 0x86: case 0x87: return push_container(Kind::list, code - 0x84U);
    case 't': return push_container(Kind::list, items_since_mark());
    case 'a': return move_into_container(1);
    case 's': return move_into_container(2);
    case 'e': case 'u': case 0x90: return move_into_container(items_since_mark());
    case '(': within_bounds(marks_.size() < kDeepestStack); return marks_.push_back(stack_.size());
    case 0x94: return remember(memo_.size());
    case 'q': return remember(take_number(1));
    case 'r': return remember(take_number(4));
    case 'h': case 'j': {
      const std::uint64_t index = take_number(code == 'h' ? 1 : 4);
      sound(index < memo_.size());
      return push(memo_[index]);
    }
    case 'c': case 'i': case 'o': case 'R': case 'b': case 0x81: case 0x92: case 0x93:
      throw InvalidArgument("the pickle holds Python objects, which only running its code could "
                            "build; a memory snapshot is plain data");
    default: sound(false);
  }
  // clang-format on
}

std::string_view Pickle::take(std::uint64_t bytes) {
  if (bytes > rest_.size()) throw InvalidArgument("the pickle is cut short");
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

std::uint64_t Pickle::take_number(std::size_t bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; const char byte : take(bytes)) {
    number |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return number;
}

void Pickle::push(Value value) {
  within_bounds(stack_.size() < kDeepestStack);
  stack_.push_back(value);
}

void Pickle::push_signed(std::size_t bytes) {
  if (bytes > 8) {
    take(bytes);
    return push({});
  }
  const std::uint64_t number = take_number(bytes);
  const bool fits = bytes == 0 || number >> std::min<std::size_t>(8 * bytes - 1, 61) == 0;
  push(fits ? Value{Kind::number, number} : Value{});
}

void Pickle::push_text(std::uint64_t bytes) {
  within_bounds(texts_.size() < kMostContainers);
  texts_.push_back(take(bytes));
  push(Value{Kind::text, texts_.size() - 1});
}

void Pickle::push_container(Kind kind, std::size_t items) {
  sound(items <= stack_.size());
  within_bounds(containers_.size() < kMostContainers);
  containers_.emplace_back(stack_.end() - std::ptrdiff_t(items), stack_.end());
  stack_.resize(stack_.size() - items);
  push(Value{kind, containers_.size() - 1});
}

void Pickle::move_into_container(std::size_t items) {
  sound(items < stack_.size());
  const auto first = stack_.end() - std::ptrdiff_t(items);
  const Value target = *(first - 1);
  sound(target.kind == Kind::list || (target.kind == Kind::dict && items % 2 == 0));
  std::vector<Value>& container = containers_[target.payload];
  container.insert(container.end(), first, stack_.end());
  stack_.erase(first, stack_.end());
}

void Pickle::remember(std::uint64_t index) {
  sound(!stack_.empty() && index <= memo_.size() + 1);  // Python 2 counted from 1
  within_bounds(index < 2 * kMostContainers);
  if (index >= memo_.size()) memo_.resize(index + 1);
  memo_[index] = stack_.back();
}

std::size_t Pickle::items_since_mark() {
  sound(!marks_.empty() && marks_.back() <= stack_.size());
  const std::size_t items = stack_.size() - marks_.back();
  marks_.pop_back();
  return items;
}

std::span<const Pickle::Value> Pickle::list(Value value, std::string_view what) const {
  if (value.kind != Kind::list) throw InvalidArgument(fmt::format("{} is not a list", what));
  return containers_[value.payload];
}

std::optional<Pickle::Value> Pickle::find(Value dict, std::string_view key) const {
  constexpr std::size_t kMostKeys = 64;  // a snapshot's records are short, and may be shared
  if (dict.kind != Kind::dict) return std::nullopt;
  const std::vector<Value>& items = containers_[dict.payload];
  for (std::size_t i = 0; i < std::min(items.size(), 2 * kMostKeys); i += 2) {
    if (items[i].kind == Kind::text && texts_[items[i].payload] == key) return items[i + 1];
  }
  return std::nullopt;
}

Pickle::Value Pickle::at(Value dict, std::string_view key, Kind kind) const {
  const auto value = find(dict, key);
  if (!value || value->kind != kind) {
    throw InvalidArgument(
        fmt::format("the pickle is not a PyTorch memory snapshot: it has no usable \"{}\"", key));
  }
  return *value;
}

std::span<const Pickle::Value> Pickle::list_at(Value dict, std::string_view key) const {
  return list(at(dict, key, Kind::list), key);
}

std::uint64_t Pickle::number_at(Value dict, std::string_view key) const {
  return at(dict, key, Kind::number).payload;
}

std::string_view Pickle::text_at(Value dict, std::string_view key) const {
  return texts_[at(dict, key, Kind::text).payload];
}

}  // namespace jitalloc::trace

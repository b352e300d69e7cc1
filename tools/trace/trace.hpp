// Allocation traces in RMM's log format: Thread,Time,Action,Pointer,Size,Stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "jitalloc/tools/trace/line_reader.hpp"

namespace jitalloc::trace {

struct Event {
  std::size_t bytes = 0;
  std::uint32_t slot = 0;    // stands for the block. Slots count from 0, and a freed one is reused.
  std::uint16_t stream = 0;  // streams count from 0
  bool allocates = false;
};

// Streams a trace, in memory that follows its live blocks and not its length.
class Reader {
 public:
  // "-" is standard input. Whatever is wrong is thrown as InvalidArgument, with its line.
  explicit Reader(const std::string& path) : lines_(path) {}

  std::optional<Event> next();
  [[nodiscard]] const LineReader& lines() const { return lines_; }

 private:
  struct Layout {
    char separator = ',';
    std::size_t action = 2;
    std::size_t pointer = 3;
    std::size_t size = 4;
    std::optional<std::size_t> stream = 5;
    std::size_t columns = 6;
  };
  struct Born {
    Event event;
    std::size_t line;
  };

  void find_layout(std::string_view line);
  std::optional<Event> parse(std::string_view line);
  std::string_view cell(std::size_t column, const char* name) const;
  std::uint16_t number_stream(std::uint64_t handle);
  Event allocate(std::uint64_t pointer, Event event);
  Event free(std::uint64_t pointer, Event event);

  LineReader lines_;
  std::optional<Layout> layout_;
  std::vector<std::string_view> cells_;
  std::unordered_map<std::uint64_t, std::uint16_t> streams_;
  std::unordered_multimap<std::uint64_t, Born> live_;  // empty blocks may all be at 0
  std::vector<std::uint32_t> spare_slots_;
};

}  // namespace jitalloc::trace

// Matches a trace's frees with its allocations, and numbers its blocks and streams.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace jitalloc::trace {

// An event as the file has it.
struct Row {
  bool allocates = false;
  std::uint64_t pointer = 0;
  std::size_t bytes = 0;
  std::uint64_t stream = 0;
};

struct Event {
  std::size_t bytes = 0;
  std::uint32_t slot = 0;    // stands for the block. Slots count from 0, and a freed one is reused.
  std::uint16_t stream = 0;  // streams count from 0
  bool allocates = false;
};

class LiveBlocks {
 public:
  // Throws InvalidArgument for a row that cannot follow the earlier ones.
  Event enter(const Row& row, std::size_t line);
  [[nodiscard]] const std::vector<std::uint64_t>& stream_handles() const { return handles_; }

 private:
  struct Born {
    Event event;
    std::size_t line;
  };

  std::uint16_t number_stream(std::uint64_t handle);
  Event allocate(std::uint64_t pointer, Event event, std::size_t line);
  Event free(std::uint64_t pointer, Event event);

  std::unordered_map<std::uint64_t, std::uint16_t> streams_;
  std::vector<std::uint64_t> handles_;
  std::unordered_multimap<std::uint64_t, Born> live_;  // empty blocks may all be at 0
  std::vector<std::uint32_t> spare_slots_;
};

}  // namespace jitalloc::trace

#include "jitalloc/tools/trace/live_blocks.hpp"

#include <fmt/core.h>

#include <limits>

#include "jitalloc/config/error.hpp"

namespace jitalloc::trace {

Event LiveBlocks::enter(const Row& row, std::size_t line) {
  const Event event{row.bytes, 0, number_stream(row.stream), row.allocates};
  return row.allocates ? allocate(row.pointer, event, line) : free(row.pointer, event);
}

std::uint16_t LiveBlocks::number_stream(std::uint64_t handle) {
  const auto known = streams_.find(handle);
  if (known != streams_.end()) return known->second;
  if (streams_.size() > std::numeric_limits<std::uint16_t>::max()) {
    throw InvalidArgument(fmt::format("a trace may name {} streams", streams_.size()));
  }
  handles_.push_back(handle);
  return streams_.emplace(handle, streams_.size()).first->second;
}

Event LiveBlocks::allocate(std::uint64_t pointer, Event event, std::size_t line) {
  if (const auto earlier = live_.find(pointer); earlier != live_.end() && pointer != 0) {
    throw InvalidArgument(fmt::format("{:#x} is allocated again, but is live since line {}",
                                      pointer, earlier->second.line));
  }
  if (pointer == 0 && event.bytes != 0)
    throw InvalidArgument("only an empty block can have a null Pointer");
  if (spare_slots_.empty()) spare_slots_.push_back(static_cast<std::uint32_t>(live_.size()));
  event.slot = spare_slots_.back();
  spare_slots_.pop_back();
  live_.emplace(pointer, Born{event, line});
  return event;
}

Event LiveBlocks::free(std::uint64_t pointer, Event event) {
  const auto block = live_.find(pointer);
  if (block == live_.end())
    throw InvalidArgument(fmt::format("{:#x} is freed, but is not live", pointer));
  const auto [born, line] = block->second;
  if (event.bytes != born.bytes && event.bytes != 0) {
    throw InvalidArgument(fmt::format("{:#x} is freed as {} bytes, but line {} allocated {}",
                                      pointer, event.bytes, line, born.bytes));
  }
  live_.erase(block);
  spare_slots_.push_back(born.slot);
  return {born.bytes, born.slot, event.stream, false};
}

}  // namespace jitalloc::trace

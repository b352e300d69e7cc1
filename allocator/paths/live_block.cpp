#include "jitalloc/allocator/paths/live_block.hpp"

#include <fmt/core.h>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

std::optional<LiveBlock> look_in(Lane& lane, Address address) {
  if (lane.kind == LaneKind::spare || address == 0) return std::nullopt;
  const std::lock_guard lock(lane.mutex);
  const Block* const block = lane.blocks.find(address);
  return block != nullptr ? std::optional(LiveBlock{&lane, *block}) : std::nullopt;
}

std::string diagnose(PoolState& pool, Address address) {
  if (!pool.addresses.geometry().whole.contains(address)) {
    return fmt::format("it is not from {}; is it another device's, or not jitalloc's?",
                       name_of_device(pool.device->info().ordinal));
  }
  std::optional<Block> around;
  for (Lane& lane : pool.lanes) {
    const std::lock_guard lock(lane.mutex);
    lane.blocks.for_each([&](const Block& block) {
      if (block.range().contains(address)) around = block;
    });
  }
  if (!around) return "it is already free, or was never allocated";
  return fmt::format("it points {} bytes into the {}-byte block at {:#x}",
                     address - around->address(), std::size_t{around->bytes}, around->address());
}

}  // namespace

Block* LiveBlock::find_again() const {
  Block* const block = home->blocks.find(record.address());
  if (block == nullptr || block->bytes != record.bytes) {
    throw InvalidArgument(fmt::format("another thread has just freed {:#x}", record.address()));
  }
  return block;
}

DeclaredUses& uses_of(PoolState& pool, const LiveBlock& block) {
  const std::lock_guard lock(block.home->mutex);
  Block* const record = block.find_again();
  DeclaredUses& uses = pool.uses[record->address()];
  record->has_declared_uses = 1;
  return uses;
}

LiveBlock find_live_block(PoolState& pool, Address address, const char* action) {
  if (const auto block = look_in(*pool.last_home, address)) return *block;
  for (Lane& lane : pool.lanes) {
    if (const auto block = look_in(lane, address)) {
      pool.last_home = &lane;
      return *block;
    }
  }
  throw InvalidArgument(
      fmt::format("cannot {} {:#x}: {}", action, address, diagnose(pool, address)));
}

}  // namespace jitalloc

// Moves one tile of a copy, with the widest vector instructions that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jitalloc::copy {

// Strides count bytes.
struct Axis {
  std::int64_t extent = 1;
  std::int64_t to = 0;
  std::int64_t from = 0;
};

// A tile with more than one unit has at most this many bytes.
inline constexpr std::int64_t kTileBytes = 32 << 10;

struct Tile {
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  std::int64_t unit = 1;  // bytes that lie together on both sides
  Axis rows;
  Axis columns;  // the destination's fastest axis
  // The copy is too large for the cache, so its stores go past it.
  bool streams = false;
  bool fits_near_cache = false;
};

// `next` is the tile that this thread will move after it, if one is known.
void move_tile(const Tile& tile, const Tile* next = nullptr) noexcept;
// Makes this thread's streamed stores visible to others.
void finish_tiles() noexcept;

}  // namespace jitalloc::copy

// Chooses the kernel for a tile.
#include "jitalloc/buffers/copy/kernels.hpp"

// The kernels keep vectors in arrays, which scalable vectors do not allow.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "jitalloc/buffers/copy/kernels.cpp"
#include <hwy/foreach_target.h>

#include "jitalloc/buffers/copy/runs-inl.hpp"
#include "jitalloc/buffers/copy/shuffles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace jitalloc::copy::HWY_NAMESPACE {

// Each of these moves the tile if its strides are of a kind that has a kernel.

template <class Lane, std::int64_t Count>
bool try_interleaved(const Tile& tile) {
  constexpr std::int64_t kUnit = sizeof(Lane);
  const auto& [to, from, unit, rows, columns, streams, fits_near_cache] = tile;
  if (columns.from == Count * kUnit && rows.from == kUnit && rows.extent == Count) {
    split_channels<Lane, Count>(tile);
  } else if (rows.from == kUnit && rows.to == Count * kUnit && columns.extent == Count) {
    join_channels<Lane, Count>(tile);
  } else if (columns.from == Count * kUnit) {
    pick_channel<Lane, Count>(tile);
  } else {
    return false;
  }
  return true;
}

template <class Lane>
bool try_shuffles(const Tile& tile) {
  if (try_interleaved<Lane, 2>(tile) || try_interleaved<Lane, 3>(tile) ||
      try_interleaved<Lane, 4>(tile))
    return true;
  if (tile.rows.from == tile.unit && tile.columns.from != 0) {
    transpose<Lane>(tile);
  } else if (tile.columns.from == -tile.unit) {
    move_with_stride<Lane, -1>(tile);
  } else if (tile.columns.from == 0) {
    move_with_stride<Lane, 0>(tile);
  } else {
    return false;
  }
  return true;
}

bool try_vectors(const Tile& tile) {
  // Masked stores lose to plain ones on lines that must come from afar.
  if (tile.columns.to != tile.unit)
    return tile.fits_near_cache &&
           (try_spreading<std::uint32_t>(tile) || try_spreading<std::uint64_t>(tile));
  switch (tile.unit) {
    case 1:
      return try_shuffles<std::uint8_t>(tile);
    case 2:
      return try_shuffles<std::uint16_t>(tile);
    case 4:
      return try_shuffles<std::uint32_t>(tile);
    case 8:
      return try_shuffles<std::uint64_t>(tile);
    case 16:
      // A unit is a vector already. This only helps where the source's lines crowd the cache.
      if (tile.rows.from != tile.unit || tile.columns.from % 512 != 0) return false;
      transpose<std::uint64_t, 16>(tile);
      return true;
    default:
      return false;
  }
}

void move_directly(const Tile& tile) {
  if (!try_vectors(tile)) move_units(tile);
}

// Kernels write a few bytes to many lines. Doing that in the nearest cache lets the destination
// be written in whole lines, whatever its strides.
HWY_NOINLINE void move_through_scratch(const Tile& tile, const Tile* next) {
  constexpr std::int64_t kLine = 64;
  alignas(kLine) std::array<std::byte, 2 * kTileBytes> scratch;
  const std::int64_t row_bytes = tile.columns.extent * tile.unit;
  const bool rows_adjoin = tile.rows.to == row_bytes;
  Tile inward = tile;
  inward.to = scratch.data();
  // An odd number of lines, so that the rows spread over the cache's sets.
  inward.rows.to = rows_adjoin ? row_bytes : ((row_bytes + kLine - 1) / kLine | 1) * kLine;
  move_directly(inward);
  const Axis rows = rows_adjoin ? Axis{} : Axis{tile.rows.extent, tile.rows.to, inward.rows.to};
  move_runs({tile.to,
             scratch.data(),
             1,
             rows,
             {rows_adjoin ? tile.rows.extent * row_bytes : row_bytes, 1, 1},
             tile.streams},
            tile.streams && next != nullptr ? Lookahead(*next) : Lookahead());
}

void move_any(const Tile& tile, const Tile* next) {
  if (tile.columns.to == 1 && tile.columns.from == 1) return move_runs(tile);
  const std::int64_t row_bytes = tile.columns.extent * tile.unit;
  const bool writes_lines =
      tile.columns.to == tile.unit && (row_bytes >= 128 || tile.rows.to == row_bytes);
  const bool crowds_cache = tile.rows.from == tile.unit && tile.unit < 64 &&
                            tile.rows.to % 1024 == 0 && tile.rows.extent > 8;
  writes_lines && (tile.streams || crowds_cache) ? move_through_scratch(tile, next)
                                                 : move_directly(tile);
}

}  // namespace jitalloc::copy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jitalloc::copy {

HWY_EXPORT(move_any);

void move_tile(const Tile& tile, const Tile* next) noexcept {
  HWY_DYNAMIC_DISPATCH(move_any)(tile, next);
}

void finish_tiles() noexcept { hwy::FlushStream(); }

}  // namespace jitalloc::copy
#endif

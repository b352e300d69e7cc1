// Kernels that reorder lanes, for tiles whose rows are dense in the destination. Highway includes
// this once for each instruction set.
#if defined(JITALLOC_COPY_SHUFFLES) == defined(HWY_TARGET_TOGGLE)
#ifdef JITALLOC_COPY_SHUFFLES
#undef JITALLOC_COPY_SHUFFLES
#else
#define JITALLOC_COPY_SHUFFLES
#endif

#include <array>

#include "jitalloc/buffers/copy/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace jitalloc::copy::HWY_NAMESPACE {

// Calls `step(at)` so that steps of `width` cover the extent. The last may redo part of another.
template <class Step>
HWY_INLINE void cover(std::int64_t extent, std::int64_t width, Step step) {
  for (std::int64_t at = 0; at < extent - width; at += width) step(at);
  step(extent - width);
}

template <std::int64_t Count, class Tag>
HWY_INLINE void load_channels(Tag tag, const std::byte* from, hn::Vec<Tag> (&channels)[4]) {
  const auto* const lanes = lanes_at<hn::TFromD<Tag>>(from);
  if constexpr (Count == 2) hn::LoadInterleaved2(tag, lanes, channels[0], channels[1]);
  if constexpr (Count == 3) hn::LoadInterleaved3(tag, lanes, channels[0], channels[1], channels[2]);
  if constexpr (Count == 4)
    hn::LoadInterleaved4(tag, lanes, channels[0], channels[1], channels[2], channels[3]);
}

// As from HWC to CHW.
template <class Lane, std::int64_t Count>
void split_channels(const Tile& whole) {
  const hn::ScalableTag<Lane> tag;
  const Tile tile = whole;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag));
  if (tile.columns.extent < width) return move_units(tile);
  cover(tile.columns.extent, width, [&](std::int64_t at) HWY_ATTR {
    hn::Vec<decltype(tag)> channels[4];
    load_channels<Count>(tag, tile.from + at * tile.columns.from, channels);
    for (std::int64_t row = 0; row < Count; ++row)
      hn::StoreU(channels[row], tag, lanes_at<Lane>(tile.to + row * tile.rows.to) + at);
  });
}

// As from CHW to HWC.
template <class Lane, std::int64_t Count>
void join_channels(const Tile& whole) {
  const hn::ScalableTag<Lane> tag;
  const Tile tile = whole;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag));
  if (tile.rows.extent < width) return move_units(tile);
  cover(tile.rows.extent, width, [&](std::int64_t at) HWY_ATTR {
    const auto channel = [&](std::int64_t i) HWY_ATTR {
      return hn::LoadU(tag, lanes_at<Lane>(tile.from + i * tile.columns.from) + at);
    };
    Lane* const to = lanes_at<Lane>(tile.to) + at * Count;
    if constexpr (Count == 2) hn::StoreInterleaved2(channel(0), channel(1), tag, to);
    if constexpr (Count == 3) hn::StoreInterleaved3(channel(0), channel(1), channel(2), tag, to);
    if constexpr (Count == 4)
      hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), tag, to);
  });
}

// Every `Count`th element. A vector also reads the gaps, so the last element is moved by itself.
template <class Lane, std::int64_t Count>
void pick_channel(const Tile& whole) {
  const hn::ScalableTag<Lane> tag;
  const Tile tile = whole;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag));
  const std::int64_t last = tile.columns.extent - 1;
  if (last < width) return move_units(tile);
  for (std::int64_t row = 0; row < tile.rows.extent; ++row) {
    Lane* const to = lanes_at<Lane>(tile.to + row * tile.rows.to);
    const std::byte* const from = tile.from + row * tile.rows.from;
    cover(last, width, [&](std::int64_t at) HWY_ATTR {
      hn::Vec<decltype(tag)> channels[4];
      load_channels<Count>(tag, from + at * tile.columns.from, channels);
      hn::StoreU(channels[0], tag, to + at);
    });
    std::memcpy(to + last, from + last * tile.columns.from, sizeof(Lane));
  }
}

// The compiler vectorises this, since the stride is a constant.
template <class Lane, std::int64_t Stride>
void move_with_stride(const Tile& tile) {
  constexpr std::int64_t kUnit = sizeof(Lane);
  const auto [to, from, unit, rows, columns, streams, fits_near_cache] = tile;
  if (columns.extent < 8) return move_units(tile);
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    std::byte* HWY_RESTRICT const row_to = to + row * rows.to;
    const std::byte* HWY_RESTRICT const row_from = from + row * rows.from;
    for (std::int64_t i = 0; i < columns.extent; ++i)
      std::memcpy(row_to + i * kUnit, row_from + i * Stride * kUnit, kUnit);
  }
}

// From a dense row to every second, third or fourth element. Only where a masked store leaves the
// gaps untouched, since another thread may be writing them.
template <class Lane>
bool try_spreading(const Tile& whole) {
  if constexpr (HWY_TARGET != HWY_AVX3 && HWY_TARGET != HWY_AVX3_DL) return false;
  const hn::ScalableTag<Lane> tag;
  const Tile tile = whole;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag));
  const std::int64_t count = tile.columns.to / tile.unit;
  if (tile.unit != sizeof(Lane) || tile.columns.from != tile.unit ||
      tile.columns.to % tile.unit != 0 || count > 4 || tile.columns.extent < width)
    return false;
  // One store takes this many elements, and the lanes between them are masked off.
  const std::int64_t each = width / count;
  std::array<Lane, hn::MaxLanes(tag)> sources{};
  auto is_taken = hn::FirstN(tag, 0);
  for (std::int64_t i = 0; i < each; ++i) {
    sources[i * count] = static_cast<Lane>(i);
    is_taken =
        hn::Or(is_taken, hn::Eq(hn::Iota(tag, 0), hn::Set(tag, static_cast<Lane>(i * count))));
  }
  const auto spread = hn::SetTableIndices(tag, sources.data());
  const auto is_read = hn::FirstN(tag, each);
  for (std::int64_t row = 0; row < tile.rows.extent; ++row) {
    cover(tile.columns.extent, each, [&](std::int64_t at) HWY_ATTR {
      const auto dense =
          hn::MaskedLoad(is_read, tag, lanes_at<Lane>(tile.from + row * tile.rows.from) + at);
      hn::BlendedStore(hn::TableLookupLanes(dense, spread), is_taken, tag,
                       lanes_at<Lane>(tile.to + row * tile.rows.to) + at * count);
    });
  }
  return true;
}

#if HWY_TARGET == HWY_SCALAR

template <class Lane, std::int64_t Unit = sizeof(Lane)>
void transpose(const Tile& tile) {
  move_units(tile);
}

#else

// Stores each 16 bytes of a vector `stride` bytes after the last.
template <class Tag>
HWY_INLINE void store_blocks(Tag tag, hn::Vec<Tag> vector, std::byte* to, std::int64_t stride) {
  constexpr std::int64_t kBlocks = hn::MaxLanes(Tag()) * sizeof(hn::TFromD<Tag>) / 16;
  if constexpr (kBlocks == 1) {
    hn::StoreU(vector, tag, lanes_at<hn::TFromD<Tag>>(to));
  } else {
    const hn::Half<Tag> half;
    store_blocks(half, hn::LowerHalf(half, vector), to, stride);
    store_blocks(half, hn::UpperHalf(half, vector), to + kBlocks / 2 * stride, stride);
  }
}

// Interleaving works within each 16 bytes, so a wide vector transposes several squares at once.
template <class Lane, std::int64_t Unit = sizeof(Lane), std::size_t VectorBytes = 64>
void transpose(const Tile& whole) {
  constexpr std::int64_t kSide = 16 / Unit;
  const hn::CappedTag<Lane, VectorBytes / sizeof(Lane)> tag;
  const Tile tile = whole;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag) * sizeof(Lane)) / Unit;
  if (tile.rows.extent < width || tile.columns.extent < kSide) {
    if constexpr (VectorBytes > 16) return transpose<Lane, Unit, 16>(tile);
    return move_units(tile);
  }
  cover(tile.columns.extent, kSide, [&](std::int64_t column) HWY_ATTR {
    cover(tile.rows.extent, width, [&](std::int64_t row) HWY_ATTR {
      hn::Vec<decltype(tag)> now[kSide];
      hn::Vec<decltype(tag)> next[kSide];
#pragma GCC unroll 16
      for (std::int64_t i = 0; i < kSide; ++i)
        now[i] = hn::LoadU(
            tag, lanes_at<Lane>(tile.from + (column + i) * tile.columns.from + row * Unit));
#pragma GCC unroll 4
      for (std::int64_t round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
        for (std::int64_t i = 0; i < kSide / 2; ++i) {
          next[2 * i] = hn::InterleaveLower(tag, now[i], now[i + kSide / 2]);
          next[2 * i + 1] = hn::InterleaveUpper(tag, now[i], now[i + kSide / 2]);
        }
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < kSide; ++i) now[i] = next[i];
      }
      std::byte* const corner = tile.to + row * tile.rows.to + column * tile.unit;
#pragma GCC unroll 16
      for (std::int64_t i = 0; i < kSide; ++i)
        store_blocks(tag, now[i], corner + i * tile.rows.to, kSide * tile.rows.to);
    });
  });
}

#endif

}  // namespace jitalloc::copy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

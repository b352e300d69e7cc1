// Kernels that move bytes as they lie. Highway includes this once for each instruction set.
#if defined(JITALLOC_COPY_RUNS) == defined(HWY_TARGET_TOGGLE)
#ifdef JITALLOC_COPY_RUNS
#undef JITALLOC_COPY_RUNS
#else
#define JITALLOC_COPY_RUNS
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "jitalloc/buffers/copy/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace jitalloc::copy::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Lane>
HWY_INLINE Lane* lanes_at(std::byte* bytes) {
  return reinterpret_cast<Lane*>(bytes);
}
template <class Lane>
HWY_INLINE const Lane* lanes_at(const std::byte* bytes) {
  return reinterpret_cast<const Lane*>(bytes);
}

// For `Piece` to twice as many bytes: two moves of a fixed size, which may overlap.
template <std::int64_t Piece>
HWY_INLINE void move_ends(std::byte* to, const std::byte* from, std::int64_t bytes) {
  std::memcpy(to, from, Piece);
  std::memcpy(to + bytes - Piece, from + bytes - Piece, Piece);
}

HWY_INLINE void move_vectors(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const hn::ScalableTag<std::uint8_t> tag;
  const auto width = static_cast<std::int64_t>(hn::Lanes(tag));
  for (std::int64_t at = 0; at < bytes - width; at += width)
    hn::StoreU(hn::LoadU(tag, lanes_at<std::uint8_t>(from + at)), tag,
               lanes_at<std::uint8_t>(to + at));
  hn::StoreU(hn::LoadU(tag, lanes_at<std::uint8_t>(from + bytes - width)), tag,
             lanes_at<std::uint8_t>(to + bytes - width));
}

// Fetches a tile's source line by line while the tile before it is written out, so that memory
// reads and writes at once. The processor's own prefetcher gives up on many short runs.
class Lookahead {
 public:
  Lookahead() = default;
  explicit Lookahead(const Tile& tile) {
    const bool along_rows =
        tile.rows.from != 0 && std::abs(tile.rows.from) < std::abs(tile.columns.from);
    const Axis along = along_rows ? tile.rows : tile.columns;
    const Axis across = along_rows ? tile.columns : tile.rows;
    if (std::abs(along.from) > std::max<std::int64_t>(tile.unit, 64)) return;
    run_ = tile.from + std::min<std::int64_t>(along.from, 0) * (along.extent - 1);
    run_bytes_ = std::abs(along.from) * (along.extent - 1) + tile.unit;
    runs_left_ = across.extent;
    stride_ = across.from;
    if (std::abs(stride_) > run_bytes_ + 64) return;
    // Runs that share their lines are fetched as one.
    run_ += std::min<std::int64_t>(stride_, 0) * (runs_left_ - 1);
    run_bytes_ += std::abs(stride_) * (runs_left_ - 1);
    runs_left_ = 1;
  }

  HWY_INLINE void fetch_line() {
    if (runs_left_ == 0) return;
    __builtin_prefetch(run_ + at_, 0, 2);
    at_ += 64 - (reinterpret_cast<std::intptr_t>(run_ + at_) & 63);
    if (at_ < run_bytes_ || --runs_left_ == 0) return;
    at_ = 0;
    run_ += stride_;
  }

  HWY_INLINE void fetch_the_rest() {
    while (runs_left_ != 0) fetch_line();
  }

 private:
  const std::byte* run_ = nullptr;
  std::int64_t run_bytes_ = 0;
  std::int64_t at_ = 0;
  std::int64_t runs_left_ = 0;
  std::int64_t stride_ = 0;
};

// Whole lines go past the cache. The partial ones at each end are stored as usual.
HWY_INLINE void stream_run(std::byte* to, const std::byte* from, std::int64_t bytes,
                           Lookahead& ahead) {
  const hn::ScalableTag<std::uint8_t> tag;
  const std::int64_t head =
      std::min<std::int64_t>(-reinterpret_cast<std::intptr_t>(to) & 63, bytes);
  const std::int64_t tail = head + (bytes - head) / 64 * 64;
  if (head != 0) std::memcpy(to, from, static_cast<std::size_t>(head));
  for (std::int64_t at = head; at < tail; at += static_cast<std::int64_t>(hn::Lanes(tag))) {
    if ((at - head) % 64 == 0) ahead.fetch_line();
    hn::Stream(hn::LoadU(tag, lanes_at<std::uint8_t>(from + at)), tag,
               lanes_at<std::uint8_t>(to + at));
  }
  if (tail != bytes) std::memcpy(to + tail, from + tail, static_cast<std::size_t>(bytes - tail));
}

// Each row is one run of bytes.
inline void move_runs(const Tile& tile, Lookahead ahead = {}) {
  const auto [to, from, unit, rows, columns, streams, fits_near_cache] = tile;
  for (std::int64_t row = 0; row < rows.extent; ++row) {
    if (streams) {
      stream_run(to + row * rows.to, from + row * rows.from, columns.extent, ahead);
    } else {
      std::memcpy(to + row * rows.to, from + row * rows.from,
                  static_cast<std::size_t>(columns.extent));
    }
  }
  ahead.fetch_the_rest();
}

// `Piece` is the unit if that is exact, and otherwise the largest power of two below it.
template <std::int64_t Piece, bool IsExact>
void move_each_unit(const Tile& tile) {
  auto [to, from, unit, outer, inner, streams, fits_near_cache] = tile;
  if (inner.extent < 8 && outer.extent > inner.extent) std::swap(outer, inner);
  for (std::int64_t row = 0; row < outer.extent; ++row) {
    std::byte* const row_to = to + row * outer.to;
    const std::byte* const row_from = from + row * outer.from;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < inner.extent; ++i) {
      if constexpr (IsExact) {
        std::memcpy(row_to + i * inner.to, row_from + i * inner.from, Piece);
      } else if constexpr (Piece < 64) {
        move_ends<Piece>(row_to + i * inner.to, row_from + i * inner.from, unit);
      } else {
        move_vectors(row_to + i * inner.to, row_from + i * inner.from, unit);
      }
    }
  }
}

// Works for any strides.
template <std::int64_t Piece = 1>
void move_units(const Tile& tile) {
  if (tile.unit == Piece) return move_each_unit<Piece, true>(tile);
  if constexpr (Piece < 64) {
    if (tile.unit >= 2 * Piece) return move_units<2 * Piece>(tile);
  }
  move_each_unit<Piece, false>(tile);
}

}  // namespace jitalloc::copy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

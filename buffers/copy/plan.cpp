#include "jitalloc/buffers/copy/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "jitalloc/config/units.hpp"

namespace jitalloc::copy {
namespace {

constexpr std::int64_t kLine = 64;
// A run this long is worth a call of its own, so it is an axis of bytes and not a unit.
constexpr std::int64_t kLongRun = 2048;
constexpr std::int64_t kLongestPiece = 128 << 10;

// Both sides must fit the last cache, or reading the destination into it is only a waste.
std::size_t most_cached_bytes() {
  static const std::size_t bytes = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L)) / 2, 4 * MiB,
      16 * MiB);
  return bytes;
}

std::int64_t pieces(std::int64_t extent, std::int64_t each) { return (extent + each - 1) / each; }

}  // namespace

Plan::Plan(const View& to, const ConstView& from) {
  whole_.unit = to.shape().type().bytes;
  whole_.to = to.storage().data() + to.shape().offset() * whole_.unit;
  whole_.from = from.storage().data() + from.shape().offset() * whole_.unit;
  whole_.streams = to.shape().dense_bytes() >= most_cached_bytes();
  whole_.fits_near_cache = to.shape().end_byte() - to.shape().first_byte() <= 2 * MiB;
  gather_axes(to.shape(), from.shape());
  choose_plane();
  choose_tile();
}

// Leaves the axes in the destination's order, running forwards there, and merged where they can be.
void Plan::gather_axes(const Shape& to, const Shape& from) {
  for (std::size_t i = 0; i < to.rank(); ++i) {
    Axis axis{to.dimensions()[i].extent, to.dimensions()[i].stride * whole_.unit,
              from.dimensions()[i].stride * whole_.unit};
    if (axis.extent == 1) continue;
    if (axis.to < 0) {
      whole_.to += (axis.extent - 1) * axis.to;
      whole_.from += (axis.extent - 1) * axis.from;
      axis = {axis.extent, -axis.to, -axis.from};
    }
    outer_.insert(std::ranges::upper_bound(outer_, axis.to, std::greater{}, &Axis::to), axis);
  }
  outer_.push_back({whole_.unit, 1, 1});
  for (auto inner = outer_.end() - 1; inner != outer_.begin(); --inner) {
    Axis& outer = *(inner - 1);
    if (outer.to != inner->to * inner->extent || outer.from != inner->from * inner->extent)
      continue;
    outer = {outer.extent * inner->extent, inner->to, inner->from};
    outer_.erase(inner);
  }
}

void Plan::choose_plane() {
  const auto take = [this](auto axis) {
    const Axis taken = *axis;
    outer_.erase(axis);
    return taken;
  };
  is_one_run_ = outer_.size() == 1;
  whole_.unit = is_one_run_ || outer_.back().extent >= kLongRun ? 1 : take(outer_.end() - 1).extent;
  whole_.columns = take(outer_.end() - 1);
  if (outer_.empty()) return;
  // Rows follow the source's fastest axis, so that the lines read are used up within a tile.
  const auto reach = [](const Axis& axis) {
    return axis.from == 0 ? std::int64_t{kLargestSize} : std::abs(axis.from);
  };
  const auto fastest = std::ranges::min_element(outer_, {}, reach);
  whole_.rows = take(reach(*fastest) < std::abs(whole_.columns.from) ? fastest : outer_.end() - 1);
}

void Plan::choose_tile() {
  const auto& [to, from, unit, rows, columns, streams, fits_near_cache] = whole_;
  const bool is_run = columns.to == 1 && columns.from == 1;
  const std::int64_t units = (is_run ? kLongestPiece : kTileBytes) / unit;
  std::int64_t wanted_rows = 1;
  if (rows.from != 0 && std::abs(rows.from) < std::abs(columns.from)) {
    wanted_rows = std::min<std::int64_t>(
        rows.extent, std::int64_t{1} << (std::bit_width(static_cast<std::uint64_t>(units)) / 2));
  }
  tile_columns_ =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(units / wanted_rows)));
  if (columns.extent <= units / wanted_rows) tile_columns_ = columns.extent;
  tile_rows_ =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(units / tile_columns_)));
  if (rows.extent <= units / tile_columns_) tile_rows_ = rows.extent;
  // Tiles that meet inside a line would both have to read it first.
  if (streams && columns.extent > tile_columns_ && columns.to == unit) {
    shift_ = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) % kLine) / unit %
             tile_columns_;
  }
}

Shape Plan::tiles() const {
  boost::container::static_vector<std::int64_t, kMostDimensions + 2> extents;
  for (const Axis& axis : outer_) extents.push_back(axis.extent);
  extents.push_back(pieces(whole_.rows.extent, tile_rows_) *
                    pieces(whole_.columns.extent + shift_, tile_columns_));
  return {{}, Numbers(extents.data(), extents.size())};
}

Tile Plan::tile(std::span<const std::int64_t> index) const {
  Tile tile = whole_;
  const auto advance = [&](const Axis& axis, std::int64_t steps) {
    tile.to += steps * axis.to;
    tile.from += steps * axis.from;
  };
  const auto cut = [&](Axis& axis, std::int64_t start, std::int64_t end) {
    advance(axis, start);
    axis.extent = std::min(axis.extent, end) - start;
  };
  for (std::size_t i = 0; i < outer_.size(); ++i) advance(outer_[i], index[i]);
  const auto [row, column] =
      std::div(index.back(), pieces(whole_.columns.extent + shift_, tile_columns_));
  cut(tile.rows, row * tile_rows_, (row + 1) * tile_rows_);
  cut(tile.columns, std::max<std::int64_t>(column * tile_columns_ - shift_, 0),
      (column + 1) * tile_columns_ - shift_);
  return tile;
}

}  // namespace jitalloc::copy

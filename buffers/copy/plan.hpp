// Reduces a copy to as few axes as it has, and cuts it into tiles that fit the cache.
#pragma once

#include <boost/container/static_vector.hpp>

#include "jitalloc/buffers/copy/kernels.hpp"
#include "jitalloc/buffers/view.hpp"

namespace jitalloc::copy {

class Plan {
 public:
  // The views have the same extents, none of which is 0.
  Plan(const View& to, const ConstView& from);

  [[nodiscard]] bool is_one_run() const { return is_one_run_; }
  [[nodiscard]] bool is_one_tile() const {
    return outer_.empty() && whole_.rows.extent <= tile_rows_ &&
           whole_.columns.extent <= tile_columns_;
  }
  [[nodiscard]] const Tile& first_tile() const { return whole_; }

  // One element for each tile.
  [[nodiscard]] Shape tiles() const;
  [[nodiscard]] Tile tile(std::span<const std::int64_t> index) const;

 private:
  void gather_axes(const Shape& to, const Shape& from);
  void choose_plane();
  void choose_tile();

  Tile whole_;  // the plane that tiles are cut from
  boost::container::static_vector<Axis, kMostDimensions + 1> outer_;  // the slowest first
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_columns_ = 1;
  std::int64_t shift_ = 0;  // the first tile of a row is this much narrower
  bool is_one_run_ = false;
};

}  // namespace jitalloc::copy

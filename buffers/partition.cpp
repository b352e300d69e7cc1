#include "jitalloc/buffers/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

// An empty dimension can still be one part.
std::vector<std::int64_t> extents_from_slowest(const Shape& shape) {
  std::vector<std::int64_t> extents;
  for (const std::size_t index : shape.minor_to_major())
    extents.push_back(shape.dimension(index).extent);
  std::ranges::reverse(extents);
  return extents;
}

// The floating-point root of a perfect power may fall just short, so it is rounded and checked.
std::int64_t whole_root(std::int64_t number, std::size_t degree) {
  const std::int64_t nearest = std::llround(std::pow(number, 1.0 / static_cast<double>(degree)));
  std::int64_t rest = number;
  for (std::size_t i = 0; i < degree; ++i) rest /= nearest;
  return rest >= 1 ? nearest : nearest - 1;
}

}  // namespace

std::vector<std::int64_t> assign_partitions(const Shape& shape, std::int64_t target) {
  if (target < 1) throw InvalidArgument(fmt::format("cannot cut a shape into {} parts", target));
  if (shape.rank() == 0 || shape.element_count() == 0) return {};
  std::vector<std::int64_t> extents;
  std::int64_t available = 1;
  for (const std::int64_t extent : extents_from_slowest(shape)) {
    extents.push_back(extent);
    if ((available *= extent) >= target) break;
  }
  target = std::min(target, available);

  std::vector<std::int64_t> counts = extents;
  for (std::int64_t& count : counts) count = std::min(count, whole_root(target, extents.size()));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::int64_t others =
        std::reduce(counts.begin(), counts.end(), std::int64_t{1}, std::multiplies()) / counts[i];
    counts[i] = std::clamp(target / others, counts[i], extents[i]);
  }
  return counts;
}

Partition::Partition(const Shape& shape, Numbers counts) {
  const std::vector<std::int64_t> extents = extents_from_slowest(shape);
  for (const std::int64_t count : counts) {
    const std::size_t level = cuts_.size();
    if (level == extents.size() || count < 1 || count > std::max<std::int64_t>(extents[level], 1)) {
      throw InvalidArgument(
          fmt::format("{} cannot have {} parts at level {}", shape.to_string(), count, level));
    }
    cuts_.push_back({extents[level], count});
    size_ *= static_cast<std::size_t>(count);
  }
}

std::vector<Interval> Partition::operator[](std::size_t part) const {
  if (part >= size_) throw InvalidArgument(fmt::format("there is no part {} of {}", part, size_));
  std::vector<Interval> bounds(cuts_.size());
  auto rest = static_cast<std::int64_t>(part);
  for (std::size_t level = cuts_.size(); level-- != 0; rest /= cuts_[level].count) {
    const auto [extent, count] = cuts_[level];
    const std::int64_t place = rest % count;
    const std::int64_t shorter = count - extent % count;  // the longer parts come last
    bounds[level] = {place * (extent / count) + std::max<std::int64_t>(place - shorter, 0),
                     extent / count + (place >= shorter ? 1 : 0)};
  }
  return bounds;
}

}  // namespace jitalloc

#include "jitalloc/buffers/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <numeric>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {
namespace {

// Both factors of every product are checked against this first, so 128 bits cannot overflow.
__extension__ using Wide = __int128;

std::int64_t within_limit(Wide number, std::size_t element_bytes) {
  if ((number < 0 ? -number : number) * element_bytes > kLargestSize) {
    throw InvalidArgument("a shape's size, strides and offset may each come to " +
                          format_bytes(kLargestSize));
  }
  return static_cast<std::int64_t>(number);
}

void check_type(ElementType type) {
  const bool is_number = type.kind != ElementKind::opaque;
  if (type.kind > ElementKind::boolean || type.bytes == 0 ||
      (is_number &&
       (!std::has_single_bit(type.bytes) || type.bytes > 32 || type.alignment() == 0))) {
    throw InvalidArgument(fmt::format("there is no element of kind {} with {} bytes",
                                      static_cast<int>(type.kind), type.bytes));
  }
}

void check_permutation(Numbers order, std::size_t rank) {
  std::bitset<kMostDimensions> seen;
  for (const std::int64_t dimension : order) {
    if (static_cast<std::size_t>(dimension) < std::min(rank, seen.size()))
      seen.set(static_cast<std::size_t>(dimension));
  }
  if (order.size() != rank || seen.count() != rank) {
    throw InvalidArgument(
        fmt::format("[{}] does not list each of {} dimensions once", fmt::join(order, ","), rank));
  }
}

}  // namespace

Shape::Shape(ElementType type, Numbers extents) : type_(type) {
  set_extents(extents);
  *this = dense();
}

Shape::Shape(ElementType type, Numbers extents, Numbers strides, std::int64_t offset)
    : type_(type), offset_(offset) {
  set_extents(extents);
  if (strides.size() != rank_)
    throw InvalidArgument(
        fmt::format("{} extents need {} strides, not {}", rank_, rank_, strides.size()));
  for (std::size_t i = 0; i < rank_; ++i) dimensions_[i].stride = strides[i];
  measure();
}

Shape Shape::with_layout(ElementType type, Numbers extents, Numbers minor_to_major) {
  Shape shape(type, extents);
  check_permutation(minor_to_major, shape.rank_);
  std::int64_t stride = 1;
  for (const std::int64_t index : minor_to_major) {
    Dimension& dimension = shape.dimensions_.at(static_cast<std::size_t>(index));
    dimension.stride = stride;
    stride *= std::max<std::int64_t>(dimension.extent, 1);
  }
  return shape;
}

void Shape::set_extents(Numbers extents) {
  check_type(type_);
  if (extents.size() > kMostDimensions) {
    throw InvalidArgument(
        fmt::format("a shape may have {} dimensions, not {}", kMostDimensions, extents.size()));
  }
  std::int64_t most = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0) throw InvalidArgument(fmt::format("the extent {} is negative", extent));
    most =
        within_limit(Wide{most} * within_limit(std::max<std::int64_t>(extent, 1), 1), type_.bytes);
    dimensions_[rank_++].extent = extent;
  }
}

void Shape::measure() {
  Wide lowest = within_limit(offset_, type_.bytes);
  Wide highest = lowest;
  count_ = 1;
  for (const auto [extent, stride] : dimensions()) {
    count_ *= static_cast<std::size_t>(extent);
    (stride < 0 ? lowest : highest) += Wide{extent - 1} * within_limit(stride, type_.bytes);
  }
  first_byte_ = end_byte_ = 0;
  if (count_ == 0) return;
  if (lowest < 0) throw InvalidArgument("a shape's offset is too small for its negative strides");
  end_byte_ = static_cast<std::size_t>(within_limit(highest + 1, type_.bytes)) * type_.bytes;
  first_byte_ = static_cast<std::size_t>(lowest) * type_.bytes;
}

const Dimension& Shape::dimension(std::size_t index) const {
  if (index >= rank_)
    throw InvalidArgument(fmt::format("{} has no dimension {}", to_string(), index));
  return dimensions_[index];
}

Shape Shape::sliced(std::size_t index, std::int64_t start, std::int64_t stop,
                    std::int64_t step) const {
  const auto [extent, stride] = dimension(index);
  if (start < 0 || stop < start || stop > extent || step < 1) {
    throw InvalidArgument(fmt::format("dimension {} of {} has no slice {}:{}:{}", index,
                                      to_string(), start, stop, step));
  }
  Shape slice = *this;
  const std::int64_t kept = start == stop ? 0 : (stop - start - 1) / step + 1;
  slice.dimensions_[index] = {kept, kept > 1 && count_ != 0 ? stride * step : stride};
  if (kept != 0 && count_ != 0) slice.offset_ += start * stride;
  slice.measure();
  return slice;
}

Shape Shape::reversed(std::size_t index) const {
  const auto [extent, stride] = dimension(index);
  Shape mirror = *this;
  mirror.dimensions_[index].stride = -stride;
  if (count_ != 0) mirror.offset_ += (extent - 1) * stride;
  return mirror;
}

Shape Shape::permuted(Numbers order) const {
  check_permutation(order, rank_);
  Shape shape = *this;
  for (std::size_t i = 0; i < rank_; ++i)
    shape.dimensions_[i] = dimensions_[static_cast<std::size_t>(order[i])];
  return shape;
}

Shape Shape::transposed(std::size_t one, std::size_t other) const {
  const std::pair checked(dimension(one), dimension(other));
  Shape shape = *this;
  shape.dimensions_[one] = checked.second;
  shape.dimensions_[other] = checked.first;
  return shape;
}

Shape Shape::moved_to(std::int64_t offset) const {
  Shape shape = *this;
  shape.offset_ = offset;
  shape.measure();
  return shape;
}

Shape Shape::dense() const {
  Shape shape = *this;
  shape.offset_ = 0;
  std::int64_t stride = 1;
  for (std::size_t i = rank_; i-- != 0; stride *= std::max<std::int64_t>(dimensions_[i].extent, 1))
    shape.dimensions_[i].stride = stride;
  shape.measure();
  return shape;
}

std::vector<std::size_t> Shape::minor_to_major() const {
  std::vector<std::size_t> order(rank_);
  std::iota(order.rbegin(), order.rend(), 0);
  // A dimension of one element shares its stride with the next slower one.
  std::ranges::stable_sort(order, {}, [this](std::size_t i) {
    return std::pair(std::abs(dimensions_[i].stride), dimensions_[i].extent > 1);
  });
  return order;
}

std::string Shape::to_string() const {
  constexpr std::array kKinds{"i", "u", "f", "x", "bf", "c", "b"};
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
  for (const auto [extent, stride] : dimensions()) {
    extents.push_back(extent);
    strides.push_back(stride);
  }
  const std::string text = fmt::format("{}{}[{}]", kKinds.at(static_cast<std::size_t>(type_.kind)),
                                       8 * std::size_t{type_.bytes}, fmt::join(extents, ","));
  return *this == dense()
             ? text
             : fmt::format("{} by ({}) from {}", text, fmt::join(strides, ","), offset_);
}

}  // namespace jitalloc

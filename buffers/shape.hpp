// Where an array's elements lie in its storage. Strides and the offset count elements.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "jitalloc/buffers/element_type.hpp"

namespace jitalloc {

inline constexpr std::size_t kMostDimensions = 12;

// A span that can also be written as a list in braces. It must not outlive the call it is for.
struct Numbers : std::span<const std::int64_t> {
  using span::span;
  Numbers(std::span<const std::int64_t> numbers) : span(numbers) {}
  Numbers(std::initializer_list<std::int64_t> numbers) : span(numbers.begin(), numbers.size()) {}
};

struct Dimension {
  bool operator==(const Dimension&) const = default;

  std::int64_t extent = 0;
  std::int64_t stride = 0;
};

// Whatever would make one invalid is thrown as InvalidArgument: a negative extent, too many
// dimensions, an element before the storage's start, or more than 16 TiB.
class Shape {
 public:
  // One byte, of rank 0.
  Shape() = default;
  // Dense, with the last dimension varying fastest.
  Shape(ElementType type, Numbers extents);
  Shape(ElementType type, Numbers extents, Numbers strides, std::int64_t offset = 0);
  // Dense, with the dimensions listed from the fastest to the slowest.
  static Shape with_layout(ElementType type, Numbers extents, Numbers minor_to_major);

  // These describe other views of the same storage.

  // Every `step`th index from `start`, up to but not including `stop`.
  [[nodiscard]] Shape sliced(std::size_t dimension, std::int64_t start, std::int64_t stop,
                             std::int64_t step = 1) const;
  [[nodiscard]] Shape reversed(std::size_t dimension) const;
  // Its dimension `i` is this one's `order[i]`.
  [[nodiscard]] Shape permuted(Numbers order) const;
  [[nodiscard]] Shape transposed(std::size_t one, std::size_t other) const;

  [[nodiscard]] Shape moved_to(std::int64_t offset) const;

  // The same elements, packed with the last dimension varying fastest.
  [[nodiscard]] Shape dense() const;

  [[nodiscard]] ElementType type() const noexcept { return type_; }
  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }
  [[nodiscard]] std::span<const Dimension> dimensions() const noexcept {
    return {dimensions_.data(), rank_};
  }
  [[nodiscard]] const Dimension& dimension(std::size_t index) const;
  [[nodiscard]] std::int64_t offset() const noexcept { return offset_; }
  [[nodiscard]] std::size_t element_count() const noexcept { return count_; }
  [[nodiscard]] std::size_t dense_bytes() const noexcept { return count_ * type_.bytes; }
  // The storage's bytes from the first element's to the end of the last. Both are 0 if it is empty.
  [[nodiscard]] std::size_t first_byte() const noexcept { return first_byte_; }
  [[nodiscard]] std::size_t end_byte() const noexcept { return end_byte_; }
  // The dimensions from the shortest stride to the longest.
  [[nodiscard]] std::vector<std::size_t> minor_to_major() const;

  // Such as "f32[2,3]", with the strides and offset where they are not the dense ones.
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Shape&) const = default;

 private:
  void set_extents(Numbers extents);
  void measure();

  std::size_t first_byte_ = 0;
  std::size_t end_byte_ = 1;
  ElementType type_;
  std::size_t rank_ = 0;
  std::int64_t offset_ = 0;
  std::size_t count_ = 1;
  std::array<Dimension, kMostDimensions> dimensions_{};
};

}  // namespace jitalloc

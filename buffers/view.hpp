// A shape over host memory that someone else owns.
#pragma once

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc {

// Throws InvalidArgument if the storage is too short for the shape, or misaligned for its type.
void check_storage(std::span<const std::byte> storage, const Shape& shape);

template <class Byte>
class BasicView {
 public:
  BasicView(std::span<Byte> storage, const Shape& shape) : storage_(storage), shape_(shape) {
    check_storage(storage, shape);
  }
  template <class Other>
  requires std::is_convertible_v<Other*, Byte*> BasicView(const BasicView<Other>& other)
      : storage_(other.storage()), shape_(other.shape()) {}

  [[nodiscard]] std::span<Byte> storage() const noexcept { return storage_; }
  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  // Another view of the same storage.
  [[nodiscard]] BasicView as(const Shape& shape) const { return {storage_, shape}; }

 private:
  std::span<Byte> storage_;
  Shape shape_;
};

using View = BasicView<std::byte>;
using ConstView = BasicView<const std::byte>;

// Throws InvalidArgument if two of its elements are the same bytes.
void check_writable(const View& view);

}  // namespace jitalloc

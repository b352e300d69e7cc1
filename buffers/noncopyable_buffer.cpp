#include "jitalloc/buffers/noncopyable_buffer.hpp"

#include <fmt/format.h>

#include <bit>

#include "jitalloc/buffers/strided_copy.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {

NoncopyableBuffer NoncopyableBuffer::uninitialised(std::size_t bytes, Storage storage) {
  NoncopyableBuffer buffer = borrowed({}, storage);
  buffer.owned_ =
      static_cast<std::byte*>(storage.resource->allocate(bytes_for(bytes, 1), storage.alignment));
  buffer.bytes_ = {buffer.owned_, bytes};
  return buffer;
}

NoncopyableBuffer NoncopyableBuffer::borrowed(std::span<const std::byte> bytes, Storage storage) {
  if (storage.resource == nullptr || !std::has_single_bit(storage.alignment)) {
    throw InvalidArgument(
        "storage needs a memory resource, and an alignment that is a power of two");
  }
  NoncopyableBuffer buffer;
  buffer.bytes_ = bytes;
  buffer.storage_ = storage;
  return buffer;
}

NoncopyableBuffer::~NoncopyableBuffer() {
  if (owned_ != nullptr) storage_.resource->deallocate(owned_, size(), storage_.alignment);
}

void NoncopyableBuffer::ensure_owned() {
  if (!owns_data()) *this = clone();
}

std::span<std::byte> NoncopyableBuffer::mutable_bytes() {
  ensure_owned();
  return {owned_, size()};
}

NoncopyableBuffer NoncopyableBuffer::clone(Storage storage) const {
  NoncopyableBuffer twin = uninitialised(size(), storage);
  copy_to(twin.mutable_bytes());
  return twin;
}

void NoncopyableBuffer::copy_to(std::span<std::byte> destination) const {
  const Shape all({}, {static_cast<std::int64_t>(size())});
  strided_copy({destination, all}, view(all));
}

std::size_t NoncopyableBuffer::bytes_for(std::size_t count, std::size_t element_bytes) {
  if (count > kLargestSize / element_bytes)
    throw InvalidArgument("a buffer may hold " + format_bytes(kLargestSize));
  return count * element_bytes;
}

std::size_t NoncopyableBuffer::count_of(ElementType type) const {
  if (size() % type.bytes != 0)
    throw InvalidArgument(
        fmt::format("{} bytes are not a whole number of {}-byte elements", size(), type.bytes));
  return view(Shape(type, {static_cast<std::int64_t>(size() / type.bytes)}))
      .shape()
      .element_count();
}

}  // namespace jitalloc

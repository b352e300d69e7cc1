// Host bytes that move but are never copied by accident. They are owned, or borrowed until the
// first write. Sizes always count bytes; mistakes throw InvalidArgument.
#pragma once

#include <algorithm>
#include <memory_resource>
#include <utility>

#include "jitalloc/buffers/view.hpp"

namespace jitalloc {

template <class Type>
concept Number = std::is_arithmetic_v<Type>;

// Where owned bytes come from. For pinned ones, see `pinned_memory`.
struct Storage {
  std::pmr::memory_resource* resource = std::pmr::get_default_resource();
  std::size_t alignment = 64;
};

class NoncopyableBuffer {
 public:
  NoncopyableBuffer() = default;
  static NoncopyableBuffer uninitialised(std::size_t bytes, Storage storage = {});
  template <Number Element>
  static NoncopyableBuffer filled(std::size_t count, Element value, Storage storage = {}) {
    NoncopyableBuffer buffer = uninitialised(bytes_for(count, sizeof(Element)), storage);
    std::ranges::fill(buffer.mutable_view<Element>(), value);
    return buffer;
  }
  // The bytes must outlive the buffer, and are never written. A copy goes to `storage`.
  static NoncopyableBuffer borrowed(std::span<const std::byte> bytes, Storage storage = {});

  // These leave the other buffer empty.
  NoncopyableBuffer(NoncopyableBuffer&& other) noexcept { swap(other); }
  NoncopyableBuffer& operator=(NoncopyableBuffer&& other) noexcept {
    NoncopyableBuffer(std::move(other)).swap(*this);
    return *this;
  }
  ~NoncopyableBuffer();

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
  [[nodiscard]] bool owns_data() const noexcept { return owned_ != nullptr; }

  // These never copy.
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] ConstView view(const Shape& shape) const { return {bytes_, shape}; }
  template <Number Element>
  [[nodiscard]] std::span<const Element> view() const {
    return {reinterpret_cast<const Element*>(bytes_.data()), count_of(ElementType::of<Element>())};
  }

  // These copy borrowed bytes first. Views from before that go on showing the lender's.
  void ensure_owned();
  [[nodiscard]] std::span<std::byte> mutable_bytes();
  [[nodiscard]] View mutable_view(const Shape& shape) { return {mutable_bytes(), shape}; }
  template <Number Element>
  [[nodiscard]] std::span<Element> mutable_view() {
    auto* const first = reinterpret_cast<Element*>(mutable_bytes().data());
    return {first, count_of(ElementType::of<Element>())};
  }

  [[nodiscard]] NoncopyableBuffer clone() const { return clone(storage_); }
  [[nodiscard]] NoncopyableBuffer clone(Storage storage) const;
  // The destination may be longer, and not shorter.
  void copy_to(std::span<std::byte> destination) const;

 private:
  static std::size_t bytes_for(std::size_t count, std::size_t element_bytes);
  [[nodiscard]] std::size_t count_of(ElementType type) const;
  void swap(NoncopyableBuffer& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(owned_, other.owned_);
    std::swap(storage_, other.storage_);
  }

  std::span<const std::byte> bytes_;
  std::byte* owned_ = nullptr;
  Storage storage_;
};

}  // namespace jitalloc

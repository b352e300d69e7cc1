// A block that frees itself.
#pragma once

#include <span>
#include <utility>

#include "jitalloc/allocator/pool.hpp"

namespace jitalloc {

class Allocation {
 public:
  Allocation() = default;
  // The stream is also the one that it is freed on, so it must outlive the block or be replaced.
  Allocation(Pool& pool, std::size_t bytes, Stream stream)
      : pool_(&pool), data_(pool.allocate(bytes, stream)), bytes_(bytes), stream_(stream) {}
  Allocation(Pool& pool, std::size_t bytes, Stream stream, Deadline deadline,
             const std::stop_token& stop = {})
      : pool_(&pool),
        data_(pool.allocate_until(bytes, stream, deadline, stop)),
        bytes_(bytes),
        stream_(stream) {}

  Allocation(Allocation&& other) noexcept { swap(other); }
  Allocation& operator=(Allocation&& other) noexcept {
    Allocation taken(std::move(other));
    swap(taken);
    return *this;
  }
  ~Allocation() {
    if (data_ != nullptr) free();
  }

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_; }
  [[nodiscard]] std::span<std::byte> bytes() const noexcept {
    return {static_cast<std::byte*>(data_), bytes_};
  }
  [[nodiscard]] Stream stream() const noexcept { return stream_; }
  explicit operator bool() const noexcept { return data_ != nullptr; }

  // The new stream must already be ordered after the block's uses on the old one.
  void set_stream(Stream stream) noexcept { stream_ = stream; }
  // See Pool::declare_use.
  void declare_use(Stream stream) const {
    if (data_ != nullptr) pool_->declare_use(data_, stream);
  }

  void reset() noexcept { *this = {}; }
  // The caller takes over the duty to free.
  [[nodiscard]] void* release() noexcept {
    bytes_ = 0;
    return std::exchange(data_, nullptr);
  }

 private:
  // A failure goes to the log.
  void free() noexcept;

  void swap(Allocation& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(stream_, other.stream_);
  }

  Pool* pool_ = nullptr;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  Stream stream_ = nullptr;
};

}  // namespace jitalloc

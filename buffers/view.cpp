#include "jitalloc/buffers/view.hpp"

#include <fmt/format.h>

#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

void check_storage(std::span<const std::byte> storage, const Shape& shape) {
  if (shape.element_count() == 0) return;
  if (storage.data() == nullptr) throw InvalidArgument(shape.to_string() + " has no storage");
  if (storage.size() < shape.end_byte()) {
    throw InvalidArgument(fmt::format("{} needs {} bytes, and its storage has {}",
                                      shape.to_string(), shape.end_byte(), storage.size()));
  }
  if ((reinterpret_cast<std::uintptr_t>(storage.data()) & (shape.type().alignment() - 1)) != 0) {
    throw InvalidArgument(fmt::format("{} must be aligned to {} bytes, and {} is not",
                                      shape.to_string(), shape.type().alignment(),
                                      fmt::ptr(storage.data())));
  }
}

void check_writable(const View& view) {
  if (overlaps_itself(view.shape()))
    throw InvalidArgument(
        fmt::format("cannot write to {}: it overlaps itself", view.shape().to_string()));
}

}  // namespace jitalloc

// Checks the C interface's arguments, and turns them into the library's own types.
#pragma once

#include <string>

#include "jitalloc/buffers/view.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/jitalloc.h"
#include "jitalloc/locking/scheduler.hpp"

namespace jitalloc {

template <class Result>
Result& required(Result* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(std::string(name) + " must not be NULL");
  return *pointer;
}

inline const char* name_or(const char* name, const char* otherwise) {
  return name != nullptr ? name : otherwise;
}

inline Deadline deadline_after(std::int64_t milliseconds) {
  const std::chrono::milliseconds timeout(milliseconds);
  // A longer one would overflow the clock.
  return milliseconds < 0 || timeout > std::chrono::years(100) ? kNever : time_now() + timeout;
}

inline Shape to_shape(const jitalloc_shape& shape) {
  const ElementType type{static_cast<ElementKind>(shape.kind), shape.element_bytes};
  if (shape.rank != 0) required(shape.extents, "extents");
  const Numbers extents(shape.extents, shape.rank);
  if (shape.strides != nullptr) return {type, extents, {shape.strides, shape.rank}, shape.offset};
  return Shape(type, extents).moved_to(shape.offset);
}

inline View to_view(const jitalloc_view* view, const char* name) {
  const auto& [storage, bytes, shape] = required(view, name);
  return {{static_cast<std::byte*>(storage), bytes}, to_shape(shape)};
}

}  // namespace jitalloc

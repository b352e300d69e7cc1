// What an array's elements are. Copies look only at the size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace jitalloc {

// Numbered as in DLPack.
enum class ElementKind : std::uint8_t {
  integer,
  unsigned_integer,
  floating,
  opaque,
  brain_floating,
  complex,
  boolean
};

struct ElementType {
  template <class Number>
  requires std::is_arithmetic_v<Number>
  static constexpr ElementType of() {
    if (std::is_same_v<Number, bool>) return {ElementKind::boolean, 1};
    if (std::is_floating_point_v<Number>) return {ElementKind::floating, sizeof(Number)};
    return {std::is_signed_v<Number> ? ElementKind::integer : ElementKind::unsigned_integer,
            sizeof(Number)};
  }

  [[nodiscard]] constexpr std::size_t alignment() const {
    if (kind == ElementKind::opaque) return 1;
    return kind == ElementKind::complex ? bytes / 2 : bytes;
  }
  bool operator==(const ElementType&) const = default;

  ElementKind kind = ElementKind::opaque;
  std::uint32_t bytes = 1;
};

}  // namespace jitalloc

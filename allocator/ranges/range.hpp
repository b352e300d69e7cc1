// The units that the pool's structures deal in.
#pragma once

#include <algorithm>
#include <cstdint>

#include "jitalloc/config/units.hpp"
#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

inline constexpr std::size_t kAlignment = 256;
// Linux gives out no higher address unless it is asked for one.
inline constexpr int kAddressBits = 49;

// Even an empty block has a range, so that its address is its own.
constexpr std::size_t padded(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), kAlignment);
}

struct Range {
  static constexpr Range between(Address start, Address end) { return {start, end - start}; }

  [[nodiscard]] constexpr Address end() const { return start + bytes; }
  [[nodiscard]] constexpr bool contains(Address address) const { return address - start < bytes; }
  [[nodiscard]] constexpr bool overlaps(Range other) const {
    return start < other.end() && other.start < end();
  }
  bool operator==(const Range&) const = default;

  Address start = 0;
  std::size_t bytes = 0;
};

// A step on a lane's timeline. A free range bears the step after which nothing touches it.
using Stamp = std::uint64_t;
inline constexpr Stamp kSettled = 0;

struct StampedRange : Range {
  Stamp stamp = kSettled;
};

}  // namespace jitalloc

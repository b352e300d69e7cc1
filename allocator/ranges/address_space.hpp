// A pool's one address reservation, and which parts of it have no page.
#pragma once

#include <array>

#include "jitalloc/allocator/ranges/range_set.hpp"

namespace jitalloc {

// Small blocks keep to their own addresses, where each can trap only a small page.
enum Zone : std::size_t { kSmallZone, kLargeZone };
inline constexpr std::array kZones{kSmallZone, kLargeZone};
inline constexpr std::size_t kLargestSmallBlock = 1 * MiB;

struct Geometry {
  [[nodiscard]] Zone zone_of(Address address) const {
    return address < large_start ? kSmallZone : kLargeZone;
  }

  // Threads that grow at the same time begin far apart, or their free ranges would interleave
  // and never merge. The upper half of the zone stays whole, for the longest requests.
  static constexpr std::size_t kRegions = 8;
  [[nodiscard]] Address start_of_region(std::size_t region) const {
    return large_start + region * ((whole.end() - large_start) / 2 / kRegions);
  }

  Range whole;
  Address large_start = 0;
};

class AddressSpace {
 public:
  // Holds several times `most_bytes`, so that a long run of vacant addresses is always there.
  AddressSpace(Device& device, std::size_t most_bytes);
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  ~AddressSpace();

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const RangeSet& vacant(Zone zone) const { return vacant_[zone]; }
  void occupy(Range range) { vacant_[geometry_.zone_of(range.start)].remove(range); }
  void vacate(Range range) { vacant_[geometry_.zone_of(range.start)].insert(range); }

 private:
  Device& device_;
  std::array<RangeSet, kZones.size()> vacant_;
  Geometry geometry_;
};

}  // namespace jitalloc

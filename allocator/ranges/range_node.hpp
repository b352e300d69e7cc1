// The nodes of RangeSet's tree, and where they come from.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "jitalloc/allocator/ranges/range.hpp"

namespace jitalloc {

struct RangeNode {
  static constexpr std::size_t kCapacity = 32;
  static constexpr std::size_t kBatch = 8;

  // In a leaf, one range. It is keyed by its end, which taking from its front does not change.
  // Higher up, a child: `end` is its last end, and `bytes` is at least its longest range.
  struct Entry {
    [[nodiscard]] Address start() const { return end - bytes; }

    Address end;
    std::size_t bytes;
    union {
      Stamp stamp;
      RangeNode* child;
    };
  };

  // Fills the unused entries and stops any scan, so scans need no bounds check. It starts at 0.
  static constexpr Entry kSentinel{
      std::numeric_limits<Address>::max(), std::numeric_limits<std::size_t>::max(), {0}};

  // Note [Spare nodes]: a range on its way from one set to another must arrive even if the host
  // heap fails just then. So `create` falls back on a reserve, and operations that move ranges
  // first call `fill_reserve`, which throws while they have changed nothing.
  static RangeNode* create();
  static void destroy(RangeNode* node) noexcept;
  static void fill_reserve();
  // For steps that cannot be undone, and so go on with what the reserve has.
  static void top_up_reserve() noexcept;

  RangeNode() { entries.fill(kSentinel); }

  Entry* begin() { return entries.data(); }
  Entry* end() { return entries.data() + count; }
  Entry& last() { return *(end() - 1); }

  // These two compare several entries for each branch, since where a scan ends is unpredictable.

  // The first entry that ends at or above the address, or the sentinel.
  Entry* first_reaching(Address address) {
    constexpr std::size_t kStride = 4;
    std::size_t strides = 0;
    for (std::size_t i = kStride; i <= kCapacity; i += kStride)
      strides += std::size_t{entries[i - 1].end < address};
    Entry* const stride = begin() + strides * kStride;
    std::size_t steps = 0;
    for (std::size_t i = 0; i < kStride - 1; ++i) steps += std::size_t{stride[i].end < address};
    return stride + steps;
  }

  // The first entry from `from` on with at least `bytes`, or the sentinel.
  static Entry* first_fitting(Entry* from, std::size_t bytes) {
    for (;; from += kBatch) {
      unsigned too_short = 0;
      for (std::size_t i = kBatch; i-- != 0;)
        too_short += too_short + unsigned{from[i].bytes < bytes};
      if (too_short != (1U << kBatch) - 1) return from + std::countr_one(too_short);
    }
  }

  void insert(Entry* before, Entry entry) {
    std::memmove(before + 1, before, static_cast<std::size_t>(end() + 1 - before) * sizeof(Entry));
    *before = entry;
    ++count;
  }

  void erase(Entry* entry) {
    std::memmove(entry, entry + 1, static_cast<std::size_t>(end() - entry) * sizeof(Entry));
    --count;
  }

  // Moves `other`'s entries from `first` on to this node's end.
  void append_from(RangeNode& other, Entry* first);
  // This node's entry in its parent.
  [[gnu::noinline]] Entry summary();

  std::size_t count = 0;
  std::array<Entry, kCapacity + kBatch> entries;
};

}  // namespace jitalloc

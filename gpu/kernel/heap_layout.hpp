// The heap's records, as they lie in device memory. All zeros is an empty heap.
//
// A segment is cut into pages. A large block is a run of pages, and a slab is a run that is cut
// into slots of one size class. The right to one of a slab's free slots is a credit.
#pragma once

#include "jitalloc/gpu/kernel/block_mutex.hpp"

namespace jitalloc::kernel {

inline constexpr u32 kPageBytes = 16 << 10;
inline constexpr u32 kMostStripes = 16;
inline constexpr u32 kMostSegments = 15;

// 8, 16, 32, 48 and 64 bytes, and then four to each doubling.
inline constexpr u32 kClasses = 45;
inline constexpr u32 kLargestSlot = 64 << 10;
inline constexpr u32 kRunOfPages = kClasses;

JITALLOC_KERNEL_CODE inline u32 class_of(u32 bytes) {
  if (bytes <= 64) return bytes <= 8 ? 0 : (bytes + 15) / 16;
  const u32 doubling = 31 - leading_zeros(bytes - 1);
  return 5 + (doubling - 6) * 4 + ((bytes - 1) >> (doubling - 2) & 3);
}

JITALLOC_KERNEL_CODE constexpr u32 slot_bytes(u32 size_class) {
  if (size_class <= 4) return size_class == 0 ? 8 : 16 * size_class;
  return (5 + (size_class - 5) % 4) << (4 + (size_class - 5) / 4);
}

// A segment's number from 1, and a page's within it. 0 names no page.
using PageId = u32;
inline constexpr u32 kPageBits = 22;
inline constexpr u32 kMostPages = (1 << kPageBits) - 1;

struct PageRecord {
  static constexpr u32 kWords = kPageBytes / 8 / 32;

  PageId head;  // of its run. A large block marks only its first page.
  // These are for a run's first page.
  u32 size_class;
  u32 pages;
  u32 slots;
  u32 credits;        // that no cursor has
  PageId next;        // in a free list
  u32 taken[kWords];  // a bit for each slot. A slab's bits go on in its next page's record.
};

JITALLOC_KERNEL_CODE inline u32& taken_word(PageRecord* slab, u32 slot) {
  return slab[slot / 32 / PageRecord::kWords].taken[slot / 32 % PageRecord::kWords];
}

struct Segment {
  static constexpr std::size_t kBytesForEachPage = kPageBytes + sizeof(PageRecord) + 1;

  [[nodiscard]] JITALLOC_KERNEL_CODE PageRecord* records() const {
    return reinterpret_cast<PageRecord*>(base + u64{pages} * kPageBytes);
  }
  // A bit for each page that is in a run.
  [[nodiscard]] JITALLOC_KERNEL_CODE u32* used() const {
    return reinterpret_cast<u32*>(records() + pages);
  }

  std::byte* base;
  u32 pages;        // 0 if there is no such segment
  u32 search_from;  // where the last run ended
};

// A batch of one slab's credits, which warps draw on with one addition.
struct Cursor {
  static constexpr u32 kTakenBits = 24;
  static constexpr u32 kCountBits = 14;

  JITALLOC_KERNEL_CODE static Cursor of(PageId slab, u32 count) {
    return {(u64{slab} << kCountBits | count) << kTakenBits};
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE PageId slab() const {
    return static_cast<PageId>(word >> (kCountBits + kTakenBits));
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE u32 count() const {
    return static_cast<u32>(word >> kTakenBits) & ((1U << kCountBits) - 1);
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE u32 taken() const {
    return static_cast<u32>(word) & ((1U << kTakenBits) - 1);
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE u32 left() const { return count() - least(count(), taken()); }

  u64 word;
};

// One size class in one stripe.
struct Shelf {
  u64 cursor;
  PageId free_list;  // slabs with a good batch. Anyone adds; only the stripe's holder removes.
  u32 slots_made;    // since it last gave a slab back
};

struct HeapHeader {
  static constexpr u32 kPagesLock = kMostStripes;  // taken after a stripe's

  [[nodiscard]] JITALLOC_KERNEL_CODE BlockMutex mutex() {
    return {locks, kMostStripes + 1, &faults};
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE Segment& segment_of(PageId page) {
    return segments[(page >> kPageBits) - 1];
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE PageRecord& record(PageId page) {
    return segment_of(page).records()[page & kMostPages];
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE std::byte* address(PageId page) {
    return segment_of(page).base + u64{page & kMostPages} * kPageBytes;
  }

  Segment segments[kMostSegments + 1];  // the last is always absent
  u32 stripes;                          // a power of two
  // Counts the events that could help a request which has failed, so that a full heap says no at
  // once.
  alignas(128) u32 changes;
  u32 searched_at[kClasses + 1];
  PageId scraps_from;
  u64 refusals;
  FaultLog faults;
  Lock locks[kMostStripes + 1];
  Shelf shelves[kMostStripes][kClasses];
};

}  // namespace jitalloc::kernel

// Runs of pages. Finding one takes the pages lock, and giving one back takes none.
#pragma once

#include "jitalloc/gpu/kernel/heap_layout.hpp"

namespace jitalloc::kernel {

template <bool Used>
JITALLOC_KERNEL_CODE void mark_run(u32* used, u32 first, u32 pages) {
  JITALLOC_ROLLED
  for (const u32 end = first + pages; first < end;) {
    const u32 count = least(32 - first % 32, end - first);
    const u32 bits = ~0U >> (32 - count) << first % 32;
    Used ? set_bits(used[first / 32], bits) : clear_bits(used[first / 32], bits);
    first += count;
  }
}

// The first of that many free pages from `start` on, or kMostPages.
JITALLOC_KERNEL_CODE inline u32 find_run(u32* used, u32 start, u32 end, u32 pages) {
  JITALLOC_ROLLED
  for (u32 at = start; start + pages <= end;) {
    const u32 word = load(used[at / 32]) >> at % 32;
    const bool is_used = (word & 1) != 0;
    at += least(trailing_zeros(is_used ? ~word : word), 32 - at % 32);
    if (is_used) start = at;
    if (at - start >= pages) return start;
  }
  return kMostPages;
}

// The caller holds the pages lock. 0 if there is no such run.
JITALLOC_KERNEL_CODE inline PageId take_run(HeapHeader& heap, u32 pages) {
  JITALLOC_ROLLED
  for (u32 number = 0; heap.segments[number].pages != 0;) {
    Segment& segment = heap.segments[number];
    const u32 from = segment.search_from;
    const u32 first = find_run(segment.used(), from, segment.pages, pages);
    segment.search_from = first == kMostPages ? 0 : first + pages;
    if (first != kMostPages) {
      mark_run<true>(segment.used(), first, pages);
      return (number + 1) << kPageBits | first;
    }
    if (from == 0) ++number;
  }
  return 0;
}

JITALLOC_KERNEL_CODE inline void give_back_run(HeapHeader& heap, PageId first, u32 pages) {
  mark_run<false>(heap.segment_of(afresh(first)).used(), first & kMostPages, pages);
  fetch_add(heap.changes, 1U);
}

// Describes a run, and then makes its first `marked` pages point at it.
JITALLOC_KERNEL_CODE inline void open_run(HeapHeader& heap, PageId first, u32 pages, u32 size_class,
                                          u32 marked) {
  PageRecord* const records = &heap.record(first);
  store(records->size_class, size_class);
  store(records->pages, pages);
  store(records->slots,
        size_class == kRunOfPages ? 0 : pages * kPageBytes / slot_bytes(afresh(size_class)));
  store(records->credits, 0U);
  JITALLOC_ROLLED
  for (u32 page = 1; page < marked; ++page) store(records[page].head, first);
  store_release(records->head, first);
}

}  // namespace jitalloc::kernel

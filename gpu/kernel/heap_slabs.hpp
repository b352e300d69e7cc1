// Slabs, their credits, and the stripes' free lists.
#pragma once

#include "jitalloc/gpu/kernel/heap_pages.hpp"

namespace jitalloc::kernel {

// A slab is on a free list exactly when it has this many credits, so that a mutex is taken for
// a whole batch. One with fewer is found only by a search, once nothing else is left.
JITALLOC_KERNEL_CODE inline u32 batch_of(PageRecord& slab) {
  return least(96, (load(slab.slots) * 3 + 3) / 4);
}

JITALLOC_KERNEL_CODE inline void push(HeapHeader& heap, Shelf& shelf, PageId slab) {
  u32& next = heap.record(afresh(slab)).next;
  PageId first = 0;
  do {
    first = load(shelf.free_list);
    store(next, first);
  } while (!replace(shelf.free_list, first, slab));
}

// The stripe's holder is the only one who removes, so the first slab cannot leave and come back.
JITALLOC_KERNEL_CODE inline PageId pop(HeapHeader& heap, Shelf& shelf) {
  for (;;) {
    const PageId first = load_acquire(shelf.free_list);
    if (first == 0 || replace(shelf.free_list, first, load(heap.record(first).next))) return first;
  }
}

// Once the credits are back, the slab may be gone, so it is touched again only to list it.
JITALLOC_KERNEL_CODE inline void return_credits(HeapHeader& heap, Shelf& shelf, PageId slab,
                                                u32 count) {
  PageRecord& record = heap.record(afresh(slab));
  const u32 batch = batch_of(record);
  const u32 slots = load(record.slots);
  const u32 before = fetch_add(record.credits, count);
  const bool is_listed_now = before < batch && before + count >= batch;
  if (is_listed_now) push(heap, shelf, slab);
  if (is_listed_now || before == 0 || before + count == slots) fetch_add(heap.changes, 1U);
}

// The caller holds the stripe and the pages lock. Slabs start short, so that a size that is seldom
// used ties up little, and grow so that one in demand takes few locks.
JITALLOC_KERNEL_CODE inline Cursor make_slab(HeapHeader& heap, u32 stripe, u32 size_class) {
  const u32 bytes = slot_bytes(afresh(size_class));
  const u32 slots =
      least(4 + heap.shelves[stripe][afresh(size_class)].slots_made / 10, bytes <= 8192 ? 256 : 16);
  const u32 usual =
      slots * bytes <= 4 * kPageBytes ? 4 : (slots * bytes + kPageBytes - 1) / kPageBytes;
  JITALLOC_ROLLED
  for (u32 pages = usual; pages * kPageBytes >= slot_bytes(afresh(size_class));
       pages = pages * 3 / 4) {
    if (const PageId slab = take_run(heap, pages)) {
      open_run(heap, slab, pages, size_class, pages);
      const u32 made = load(heap.record(afresh(slab)).slots);
      Shelf& shelf = heap.shelves[afresh(stripe)][afresh(size_class)];
      shelf.slots_made = least(shelf.slots_made + made, 1 << 16);
      return Cursor::of(slab, made);
    }
  }
  return {0};
}

// The caller holds the pages lock. Takes the credits of a slab that has too few to be listed.
JITALLOC_KERNEL_CODE inline Cursor find_scraps(HeapHeader& heap, u32 size_class) {
  constexpr PageId kFirstPage = 1 << kPageBits;
  const PageId start = heap.scraps_from != 0 ? heap.scraps_from : kFirstPage;
  PageId page = start;
  do {
    PageRecord& record = heap.record(page);
    if (load_acquire(record.head) == page && load(record.size_class) == size_class) {
      const u32 credits = load(record.credits);
      if (credits != 0 && credits < batch_of(record) && replace(record.credits, credits, 0U))
        return Cursor::of(heap.scraps_from = page, credits);
    }
    ++page;
    if ((page & kMostPages) >= heap.segment_of(page).pages) page = (page | kMostPages) + 1;
    if (heap.segment_of(page).pages == 0) page = kFirstPage;
  } while (page != start);
  return {0};
}

// The caller holds the shelf's stripe. Empty slabs become free pages, and the rest go to `heir`.
JITALLOC_KERNEL_CODE inline void clear_shelf(HeapHeader& heap, u32 stripe, u32 size_class,
                                             u32 heir) {
  Shelf& shelf = heap.shelves[afresh(stripe)][afresh(size_class)];
  if (load(shelf.cursor) != 0) {
    const Cursor cursor{exchange(shelf.cursor, u64{0})};
    if (cursor.left() != 0) return_credits(heap, shelf, cursor.slab(), cursor.left());
  }
  for (PageId next = load(shelf.free_list) != 0 ? exchange(shelf.free_list, 0U) : 0; next != 0;) {
    const PageId slab = next;
    PageRecord* const records = &heap.record(slab);
    next = load(records->next);
    if (load_acquire(records->credits) != load(records->slots)) {
      push(heap, heap.shelves[afresh(heir)][afresh(size_class)], slab);
      continue;
    }
    shelf.slots_made = 0;
    const u32 pages = load(records->pages);
    JITALLOC_ROLLED
    for (u32 page = 0; page < pages; ++page) store(records[page].head, 0U);
    give_back_run(heap, slab, pages);
  }
}

// Lets one size use what others have freed, and one stripe what others hold. It takes every lock,
// since runs cut from a half-swept heap would leave gaps between them.
JITALLOC_KERNEL_CODE inline void sweep(HeapHeader& heap, u32 own_stripe, u32 wanted_class) {
  JITALLOC_ROLLED
  for (u32 stripe = 0; stripe < heap.stripes; ++stripe) heap.mutex().lock_exclusively(stripe);
  heap.mutex().lock_exclusively(HeapHeader::kPagesLock);
  JITALLOC_ROLLED
  for (u32 stripe = 0; stripe < heap.stripes; ++stripe) {
    JITALLOC_ROLLED
    for (u32 size_class = 0; size_class < kClasses; ++size_class) {
      clear_shelf(heap, stripe, size_class, size_class == wanted_class ? own_stripe : stripe);
    }
    heap.mutex().unlock_exclusively(afresh(stripe));
  }
  heap.mutex().unlock_exclusively(HeapHeader::kPagesLock);
}

}  // namespace jitalloc::kernel

// malloc and free for any thread of any kernel. Kernels take the heap by value, and DeviceHeap
// makes one. A warp's requests for one size cost one addition, and a free never waits.
#pragma once

#include "jitalloc/gpu/kernel/heap_slabs.hpp"

namespace jitalloc::kernel {

class Heap {
 public:
  JITALLOC_KERNEL_CODE explicit Heap(HeapHeader* header) : heap_(header) {}

  // Aligned to 16 bytes, or to 8 if it has no more. Null when there is no room.
  [[nodiscard]] JITALLOC_KERNEL_CODE void* malloc(std::size_t bytes) const {
    const u32 size_class = bytes <= kLargestSlot ? class_of(static_cast<u32>(bytes)) : kRunOfPages;
    if (size_class == kRunOfPages) {
      const u32 pages = bytes / kPageBytes < kMostPages
                            ? static_cast<u32>((bytes + kPageBytes - 1) / kPageBytes)
                            : kMostPages;
      return malloc_run(pages);
    }
    for (;;) {
      const Group group = gather(&shelf(size_class));
      const Cursor drawn{share(group, group.rank == 0 ? draw(size_class, group.size).word : 0)};
      if (drawn.left() == 0) return refuse();
      if (group.rank < drawn.left())
        return take_slot(drawn.slab(), size_class, drawn.taken() + group.rank);
    }
  }

  // Null is ignored. A double free or a foreign pointer is reported, and changes nothing.
  JITALLOC_KERNEL_CODE void free(void* pointer) const {
    if (pointer == nullptr) return;
    const Fault fault = release(static_cast<std::byte*>(pointer));
    if (fault != Fault::none)
      heap_->faults.report(fault, reinterpret_cast<std::uintptr_t>(pointer));
  }

 private:
  // Other threads may move what a sweep has found, so a refusal takes a few looks.
  static constexpr u32 kMostSweeps = 3;

  [[nodiscard]] JITALLOC_KERNEL_CODE u32 stripe() const {
    return (static_cast<u32>(this_block().block) + index_in_block() / 32) & (heap_->stripes - 1);
  }
  [[nodiscard]] JITALLOC_KERNEL_CODE Shelf& shelf(u32 size_class) const {
    return heap_->shelves[stripe()][afresh(size_class)];
  }

  JITALLOC_KERNEL_CODE void* refuse() const {
    fetch_add(heap_->refusals, u64{1});
    return nullptr;
  }

  // A credit means that some slot is free. In a new slab, the ticket's own is.
  JITALLOC_KERNEL_CODE void* take_slot(PageId slab, u32 size_class, u32 slot) const {
    PageRecord* const records = &heap_->record(slab);
    while (set_bits(taken_word(records, slot), 1U << slot % 32) != 0) {
      JITALLOC_ROLLED
      for (u32 skip = 1; skip != 0;) {
        slot = slot + skip < load(records->slots) ? slot + skip : 0;
        skip = least(trailing_zeros(~load(taken_word(records, slot)) >> slot % 32), 32 - slot % 32);
      }
    }
    return heap_->address(slab) + static_cast<std::size_t>(slot * slot_bytes(afresh(size_class)));
  }

  // The cursor as it was before the group's credits were taken. It has none left if there are none.
  JITALLOC_KERNEL_CODE Cursor draw(u32 size_class, u32 wanted) const {
    for (u32 sweeps = 0;;) {
      if (u64& cursor = shelf(size_class).cursor; Cursor{load(cursor)}.left() != 0) {
        const Cursor drawn{fetch_add(cursor, u64{wanted})};
        if (drawn.left() != 0) return drawn;
      }
      // Those who wait watch the cursor and not the lock, since one refill serves them all.
      if (!heap_->mutex().try_lock_exclusively(stripe())) {
        sleep_for(256);
        continue;
      }
      const bool is_spent = Cursor{load(shelf(size_class).cursor)}.left() == 0;
      const Cursor batch = is_spent ? next_batch(size_class, sweeps != 0) : Cursor{0};
      if (batch.left() != 0) store_release(shelf(size_class).cursor, batch.word + wanted);
      heap_->mutex().unlock_exclusively(stripe());
      if (batch.left() != 0) {
        fetch_add(heap_->changes, 1U);
        return batch;
      }
      if (is_spent && !sweep_again(size_class, sweeps++)) return batch;
    }
  }

  // The stripe is held.
  JITALLOC_KERNEL_CODE Cursor next_batch(u32 size_class, bool takes_scraps) const {
    if (const PageId slab = pop(*heap_, shelf(size_class)))
      return Cursor::of(slab, exchange(heap_->record(slab).credits, 0U));
    heap_->mutex().lock_exclusively(HeapHeader::kPagesLock);
    Cursor batch = make_slab(*heap_, stripe(), size_class);
    if (batch.left() == 0 && takes_scraps) batch = find_scraps(*heap_, size_class);
    heap_->mutex().unlock_exclusively(HeapHeader::kPagesLock);
    return batch;
  }

  // Returns whether the request is worth another look.
  JITALLOC_KERNEL_CODE bool sweep_again(u32 size_class, u32 sweeps) const {
    const u32 now = load_acquire(heap_->changes) + 1;
    if (sweeps == kMostSweeps || load(heap_->searched_at[afresh(size_class)]) == now) return false;
    // Only a second look has searched the scraps too.
    if (sweeps != 0) store(heap_->searched_at[afresh(size_class)], now);
    sweep(*heap_, stripe(), size_class);
    return true;
  }

  JITALLOC_KERNEL_CODE void* malloc_run(u32 pages) const {
    JITALLOC_ROLLED
    for (u32 sweeps = 0;; ++sweeps) {
      heap_->mutex().lock_exclusively(HeapHeader::kPagesLock);
      const PageId run = take_run(*heap_, pages);
      if (run != 0) open_run(*heap_, run, pages, kRunOfPages, 1);
      heap_->mutex().unlock_exclusively(HeapHeader::kPagesLock);
      if (run != 0) return heap_->address(run);
      if (!sweep_again(kRunOfPages, sweeps)) return refuse();
    }
  }

  JITALLOC_KERNEL_CODE PageId page_of(const std::byte* pointer) const {
    JITALLOC_ROLLED
    for (u32 number = 0; heap_->segments[number].pages != 0; ++number) {
      const u64 page = (reinterpret_cast<std::uintptr_t>(pointer) -
                        reinterpret_cast<std::uintptr_t>(heap_->segments[number].base)) /
                       kPageBytes;
      if (page < heap_->segments[number].pages)
        return (number + 1) << kPageBits | static_cast<u32>(page);
    }
    return 0;
  }

  JITALLOC_KERNEL_CODE Fault release(std::byte* pointer) const {
    const PageId page = page_of(pointer);
    if (page == 0) return Fault::foreign_pointer;
    const PageId run = load_acquire(heap_->record(page).head);
    if (run == 0) {
      const bool is_used =
          (load(heap_->segment_of(page).used()[(page & kMostPages) / 32]) >> page % 32 & 1) != 0;
      return is_used ? Fault::foreign_pointer : Fault::double_free;
    }
    PageRecord* const records = &heap_->record(run);
    const u32 size_class = load(records->size_class);
    const auto offset = static_cast<u32>(pointer - heap_->address(run));
    if (size_class == kRunOfPages) {
      if (offset != 0) return Fault::foreign_pointer;
      if (exchange(records->head, 0U) == 0) return Fault::double_free;
      give_back_run(*heap_, run, load(records->pages));
      return Fault::none;
    }
    const u32 slot = offset / slot_bytes(size_class);
    if (offset != slot * slot_bytes(size_class) || slot >= load(records->slots))
      return Fault::foreign_pointer;
    if (clear_bits(taken_word(records, slot), 1U << slot % 32) == 0) return Fault::double_free;
    const Group group = gather(records);
    share(group, 0);
    if (group.rank == 0) return_credits(*heap_, shelf(size_class), run, group.size);
    return Fault::none;
  }

  HeapHeader* heap_;
};

}  // namespace jitalloc::kernel

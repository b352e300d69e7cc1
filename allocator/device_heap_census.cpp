// Reads a heap's records back, to count them and to check them.
#include <bit>
#include <map>

#include "jitalloc/allocator/device_heap.hpp"
#include "jitalloc/allocator/staging/records.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

using namespace kernel;

struct RunCount {
  PageRecord record;
  u32 live_slots = 0;
  u32 in_cursors = 0;
  u32 listings = 0;
};

struct HeapSnapshot {
  HeapSnapshot(Stager& stager, const HeapHeader* on_device, Stream stream)
      : header(read_records(stager, on_device, 1, stream).front()) {
    for (u32 number = 0; header.segments[number].pages != 0; ++number) {
      const Segment& segment = header.segments[number];
      pages += segment.pages;
      for (const u32 word : read_records(stager, segment.used(), (segment.pages + 31) / 32, stream))
        used_pages += std::popcount(word);
      add_runs((number + 1) << kPageBits,
               read_records(stager, segment.records(), segment.pages, stream));
    }
  }

  void add_runs(PageId page, const std::vector<PageRecord>& records) {
    for (const PageRecord& record : records) {
      if (record.head == page++) runs[record.head].record = record;
      u32 taken = 0;
      for (const u32 word : record.taken) taken += std::popcount(word);
      if (taken != 0) runs[record.head].live_slots += taken;
    }
  }

  HeapHeader header;
  std::map<PageId, RunCount> runs;
  std::size_t pages = 0;
  std::size_t used_pages = 0;
};

}  // namespace

HeapStatistics DeviceHeap::statistics() const {
  const HeapSnapshot heap(stager_, header(), header_.stream());
  HeapStatistics total{.free_page_bytes = (heap.pages - heap.used_pages) * kPageBytes,
                       .refusals = heap.header.refusals,
                       .faults = heap.header.faults};
  for (const Allocation& segment : segments_) total.capacity_bytes += segment.size();
  for (const Lock& lock : heap.header.locks) total.mutex_acquisitions += lock.acquisitions;
  for (const auto& [page, run] : heap.runs) {
    const bool is_slab = run.record.size_class != kRunOfPages;
    total.live_blocks += is_slab ? run.live_slots : 1;
    total.live_bytes += is_slab ? std::size_t{run.live_slots} * slot_bytes(run.record.size_class)
                                : std::size_t{run.record.pages} * kPageBytes;
  }
  note_->live_bytes = total.live_bytes;
  note_->live_blocks = total.live_blocks;
  note_->refusals = total.refusals;
  return total;
}

void DeviceHeap::validate() const {
  HeapSnapshot heap(stager_, header(), header_.stream());
  for (const Lock& lock : heap.header.locks)
    ensure(lock.holds == 0, "no lock of a heap is held between kernels");
  for (const auto& stripe : heap.header.shelves) {
    for (const Shelf& shelf : stripe) {
      if (const Cursor cursor{shelf.cursor}; cursor.left() != 0)
        heap.runs[cursor.slab()].in_cursors += cursor.left();
      for (PageId slab = shelf.free_list; slab != 0; slab = heap.runs[slab].record.next) {
        ensure(++heap.runs[slab].listings == 1, "a slab is on one free list at most");
      }
    }
  }
  std::size_t in_runs = 0;
  for (auto& [page, run] : heap.runs) {
    ensure(page != 0 && run.record.head == page, "slots, cursors and lists belong to runs");
    in_runs += run.record.pages;
    if (run.record.size_class == kRunOfPages) continue;
    ensure(run.live_slots + run.in_cursors + run.record.credits == run.record.slots,
           "each slot is live or has one credit");
    ensure((run.listings == 1) == (run.record.credits >= batch_of(run.record)),
           "a slab is listed exactly when it has a batch");
  }
  ensure(in_runs == heap.used_pages, "each used page is in one run");
}

}  // namespace jitalloc
